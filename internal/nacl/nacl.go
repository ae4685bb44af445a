// Package nacl is the table of the intrinsics that PNaCl allows. The verifier checks a pexe against it, and thaw uses
// it to find which i32s are pointers.
package nacl

import (
	"slices"
	"sync"
)

// A Type is the type of a parameter or a result.
type Type uint8

const (
	Void Type = iota
	I1
	I8
	I16
	I32
	I64
	Float
	Double
	Float4  // <4 x float>
	Pointer // an i32 in a pexe
)

// String returns the type as a pexe has it, in LLVM's syntax.
func (t Type) String() string {
	return [...]string{"void", "i1", "i8", "i16", "i32", "i64", "float", "double", "<4 x float>", "i32"}[t]
}

// A Family identifies an intrinsic regardless of its overloaded types. The comments give the parameters in order.
type Family uint8

const (
	Memcpy         Family = iota + 1 // destination, source, length, alignment, volatile
	Memmove                          // destination, source, length, alignment, volatile
	Memset                           // destination, byte, length, alignment, volatile
	Bswap                            // value
	Ctlz                             // value, zero is undefined
	Cttz                             // value, zero is undefined
	Ctpop                            // value
	Fabs                             // value
	Sqrt                             // value
	StackSave                        //
	StackRestore                     // stack pointer
	Trap                             //
	ReadTP                           //
	Setjmp                           // buffer
	Longjmp                          // buffer, value
	AtomicLoad                       // address, order
	AtomicStore                      // value, address, order
	AtomicRMW                        // operation, address, value, order
	AtomicCmpXchg                    // address, expected, new, order on success, order on failure
	AtomicFence                      // order
	AtomicFenceAll                   //
	IsLockFree                       // size in bytes, address
)

// The operations of [AtomicRMW].
const (
	RMWAdd = iota + 1
	RMWSub
	RMWOr
	RMWAnd
	RMWXor
	RMWExchange
)

// The memory orders of the atomic intrinsics.
const (
	Relaxed = iota + 1
	Consume
	Acquire
	Release
	AcquireRelease
	SequentiallyConsistent
)

// An Intrinsic is a function that a pexe may declare.
type Intrinsic struct {
	Name   string
	Family Family
	Result Type
	Params []Type
}

// Intrinsics lists every intrinsic. The caller must not change it.
var Intrinsics = sync.OnceValue(func() []Intrinsic {
	var all []Intrinsic
	add := func(name string, family Family, result Type, params ...Type) {
		all = append(all, Intrinsic{"llvm." + name, family, result, params})
	}
	add("memcpy.p0i8.p0i8.i32", Memcpy, Void, Pointer, Pointer, I32, I32, I1)
	add("memmove.p0i8.p0i8.i32", Memmove, Void, Pointer, Pointer, I32, I32, I1)
	add("memset.p0i8.i32", Memset, Void, Pointer, I8, I32, I32, I1)
	for _, t := range []Type{I16, I32, I64} {
		add("bswap."+t.String(), Bswap, t, t)
	}
	for _, t := range []Type{I32, I64} {
		add("ctlz."+t.String(), Ctlz, t, t, I1)
		add("cttz."+t.String(), Cttz, t, t, I1)
		add("ctpop."+t.String(), Ctpop, t, t)
	}
	add("fabs.f32", Fabs, Float, Float)
	add("fabs.f64", Fabs, Double, Double)
	add("fabs.v4f32", Fabs, Float4, Float4)
	add("sqrt.f32", Sqrt, Float, Float)
	add("sqrt.f64", Sqrt, Double, Double)
	add("stacksave", StackSave, Pointer)
	add("stackrestore", StackRestore, Void, Pointer)
	add("trap", Trap, Void)
	add("nacl.read.tp", ReadTP, Pointer)
	add("nacl.setjmp", Setjmp, I32, Pointer)
	add("nacl.longjmp", Longjmp, Void, Pointer, I32)
	for _, t := range []Type{I8, I16, I32, I64} {
		add("nacl.atomic.load."+t.String(), AtomicLoad, t, Pointer, I32)
		add("nacl.atomic.store."+t.String(), AtomicStore, Void, t, Pointer, I32)
		add("nacl.atomic.rmw."+t.String(), AtomicRMW, t, I32, Pointer, t, I32)
		add("nacl.atomic.cmpxchg."+t.String(), AtomicCmpXchg, t, Pointer, t, t, I32, I32)
	}
	add("nacl.atomic.fence", AtomicFence, Void, I32)
	add("nacl.atomic.fence.all", AtomicFenceAll, Void)
	add("nacl.atomic.is.lock.free", IsLockFree, I1, I32, Pointer)
	return all
})

// Lookup returns the intrinsic with the given name, or nil.
func Lookup(name string) *Intrinsic {
	if i := slices.IndexFunc(Intrinsics(), func(in Intrinsic) bool { return in.Name == name }); i >= 0 {
		return &Intrinsics()[i]
	}
	return nil
}

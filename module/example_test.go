package module_test

import (
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// A whole program, built and printed. bc.Encode would give a file for clang.
func Example() {
	m := module.New(module.LLVM(22))
	i32, ptr := m.IntType(32), m.PointerType(nil, 0)
	puts := m.NewFunction("puts", m.FuncType(i32, ptr))
	greeting := m.NewVariable("greeting", m.CString("hello"))

	main := m.NewFunction("main", m.FuncType(i32))
	b := module.NewBuilder(main.NewBlock("entry"))
	b.Call(puts, greeting.Value())
	b.Ret(m.Int(i32, 0))

	if err := m.Verify(); err != nil {
		log.Fatal(err)
	}
	printFunction(main)
	// Output:
	// define i32 @main() {
	// entry:
	//   %0 = call i32 @puts(ptr @greeting)
	//   ret i32 0
	// }
}

func printFunction(f *module.Function) {
	if err := ll.PrintFunction(os.Stdout, f); err != nil {
		log.Fatal(err)
	}
}

// power builds a loop that doubles a number until it reaches n.
func power() *module.Function {
	m := module.New(module.LLVM(22))
	i32 := m.IntType(32)
	f := m.NewFunction("power", m.FuncType(i32, i32))
	entry, loop, done := f.NewBlock("entry"), f.NewBlock("loop"), f.NewBlock("done")
	b := module.NewBuilder(entry)
	b.Br(loop)
	x := b.AtEnd(loop).Phi(i32)
	x.Value().SetName("x")
	twice := b.Mul(x.Value(), m.Int(i32, 2)).SetName("twice")
	x.AddIncoming(m.Int(i32, 1), entry)
	x.AddIncoming(twice, loop)
	b.CondBr(b.Compare(module.IntULT, twice, f.Arg(0).SetName("n")).SetName("again"), loop, done)
	b.AtEnd(done).Ret(twice)
	return f
}

// A pass that turns each multiplication by two into an addition.
func ExampleInst_ReplaceWith() {
	f := power()
	for inst := range f.Insts() {
		if inst.Op() != module.OpMul {
			continue
		}
		if n, _ := inst.Operand(1).Int64(); n == 2 {
			x := inst.Operand(0)
			inst.ReplaceWith(module.NewBuilder(inst.Block()).Before(inst).Add(x, x).SetName("sum"))
		}
	}
	printFunction(f)
	// Output:
	// define i32 @power(i32 %n) {
	// entry:
	//   br label %loop
	//
	// loop:                                             ; preds = %loop, %entry
	//   %x = phi i32 [ 1, %entry ], [ %sum, %loop ]
	//   %sum = add i32 %x, %x
	//   %again = icmp ult i32 %sum, %n
	//   br i1 %again, label %loop, label %done
	//
	// done:                                             ; preds = %loop
	//   ret i32 %sum
	// }
}

// Cloning a loop's block for the edge that enters it peels off the first iteration.
func ExampleBlock_Clone() {
	f := power()
	loop := f.Entry().Successor(0)
	loop.Clone("first", f.Entry()).MoveBefore(loop)
	printFunction(f)
	// Output:
	// define i32 @power(i32 %n) {
	// entry:
	//   br label %first
	//
	// first:                                            ; preds = %entry
	//   %0 = phi i32 [ 1, %entry ]
	//   %1 = mul i32 %0, 2
	//   %2 = icmp ult i32 %1, %n
	//   br i1 %2, label %loop, label %done
	//
	// loop:                                             ; preds = %loop, %first
	//   %x = phi i32 [ %1, %first ], [ %twice, %loop ]
	//   %twice = mul i32 %x, 2
	//   %again = icmp ult i32 %twice, %n
	//   br i1 %again, label %loop, label %done
	//
	// done:                                             ; preds = %loop, %first
	//   %3 = phi i32 [ %twice, %loop ], [ %1, %first ]
	//   ret i32 %3
	// }
}

func ExampleBlock_RemoveEdge() {
	f := power()
	loop := f.Entry().Successor(0)
	loop.RemoveEdge(0) // the loop never repeats
	for b := range f.Blocks() {
		b.MergeIntoPredecessor()
	}
	printFunction(f)
	// Output:
	// define i32 @power(i32 %n) {
	// entry:
	//   %twice = mul i32 1, 2
	//   %again = icmp ult i32 %twice, %n
	//   ret i32 %twice
	// }
}

func ExampleDominators() {
	f := power()
	d := f.Dominators()
	for b := range d.Blocks() {
		fmt.Printf("%s: after %q, heads a loop: %t\n", b.Name(), d.Parent(b).Name(), b.IsLoopHeader())
	}
	// Output:
	// entry: after "", heads a loop: false
	// loop: after "entry", heads a loop: true
	// done: after "loop", heads a loop: false
}

func ExampleModule_Verify() {
	f := power()
	branch := f.Entry().Successor(0).Terminator()
	branch.SetOperand(0, f.Arg(0))
	fmt.Println(f.Module().Verify())
	// Output:
	// function @power, block %loop, instruction 3 (br): the condition has type i32, expected i1
}

func ExampleVariable_Bytes() {
	m := module.New(module.LLVM(22))
	i8, i32 := m.IntType(8), m.IntType(32)
	m.NewVariable("header", m.Aggregate(m.StructType(i8, i32), m.Int(i8, 7), m.Int(i32, 0x0102)))

	data, err := m.Variable("header").Bytes(1 << 20)
	fmt.Println(data, err)
	// Output:
	// [7 0 0 0 2 1 0 0] <nil>
}

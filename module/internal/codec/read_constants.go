package codec

import "github.com/bitcode/bitcode/module/internal/store"

// A cachedScalar is an entry in a Reader's cache of interned constants. Most bodies use the same few constants, so the
// cache avoids most lookups in the module's table, which need the lock.
type cachedScalar struct {
	bits uint64
	typ  uint32
	kind uint8
	ref  store.Ref
}

// InternScalar returns the constant that consists of kind, typ and bits. The caller must not hold the lock.
func (r *Reader) InternScalar(kind uint8, typ uint32, bits uint64) store.Ref {
	if r.scalarCache == nil {
		return r.Store.Constants.Scalar(kind, typ, bits)
	}
	c := &r.scalarCache[(bits+uint64(typ)<<7+uint64(kind)<<5+bits>>10*0x9E3779B97F4A7C15>>54)&uint64(len(r.scalarCache)-1)]
	if c.bits != bits || c.typ != typ || c.kind != kind {
		r.Lock()
		c.bits, c.typ, c.kind, c.ref = bits, typ, kind, r.Store.Constants.Scalar(kind, typ, bits)
		r.Unlock()
	}
	return c.ref
}

package module

// Flags is a set of the optional keywords of an instruction or a constant expression.
type Flags uint32

// FastMath is every fast-math flag of LLVM 6 and later: "fast".
const FastMath = NoNaNs | NoInfs | NoSignedZeros | AllowReciprocal | AllowContract | ApproxFunc | AllowReassoc

// flagsOf returns the meaning of the flag bits of a record. Nodes store those bits, so that unknown ones survive.
func (op Opcode) flagsOf(bits uint16) (flags Flags) {
	for k := 0; bits>>k != 0 && k < len(opcodeFlags[op]); k++ {
		if bits>>k&1 != 0 {
			flags |= opcodeFlags[op][k]
		}
	}
	return flags
}

// bitsOf is the inverse of flagsOf. It ignores the flags that op cannot have.
func (op Opcode) bitsOf(flags Flags) (bits uint16) {
	for k, flag := range opcodeFlags[op] {
		if flags&flag != 0 {
			bits |= 1 << k
		}
	}
	return bits
}

// Has reports whether all of the given flags are set.
func (f Flags) Has(flags Flags) bool { return f&flags == flags }

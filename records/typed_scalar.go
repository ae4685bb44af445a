package records

import (
	"slices"
	"unsafe"

	"github.com/bitcode/bitcode/bitstream"
)

// These functions convert between operands and Go values. Each selects the type once for a scalar or for a whole array,
// and the generic helpers are inlined, since a call for each operand would cost more than decoding it.

type (
	unsignedInteger interface {
		uint8 | uint16 | uint32 | uint64
	}
	signedInteger interface{ int8 | int16 | int32 | int64 }
)

// storeUnsigned sets the T at p from an operand, and reports whether that is at most maxValue.
func storeUnsigned[T unsignedInteger](p unsafe.Pointer, operand, maxValue uint64) bool {
	if operand > maxValue {
		return false
	}
	*(*T)(p) = T(operand)
	return true
}

// storeSigned sets the T at p from a sign-rotated operand, and reports whether the value fits.
func storeSigned[T signedInteger](p unsafe.Pointer, operand uint64) bool {
	value := bitstream.Unrotate(operand)
	if int64(T(value)) != value {
		return false
	}
	*(*T)(p) = T(value)
	return true
}

// storeScalars stores the first operands in the struct at base. It returns the index of one that does not fit, or -1.
func storeScalars(base unsafe.Pointer, scalars []operandPlan, operands []uint64) int {
	for i, v := range operands[:len(scalars)] {
		o, fits := &scalars[i], false
		switch p := unsafe.Add(base, o.offset); o.kind {
		case kindUint8:
			fits = storeUnsigned[uint8](p, v, o.maxValue)
		case kindUint16:
			fits = storeUnsigned[uint16](p, v, o.maxValue)
		case kindUint32:
			fits = storeUnsigned[uint32](p, v, o.maxValue)
		case kindUint64:
			fits = storeUnsigned[uint64](p, v, o.maxValue)
		case kindInt8:
			fits = storeSigned[int8](p, v)
		case kindInt16:
			fits = storeSigned[int16](p, v)
		case kindInt32:
			fits = storeSigned[int32](p, v)
		case kindInt64:
			fits = storeSigned[int64](p, v)
		}
		if !fits {
			return i
		}
	}
	return -1
}

// loadScalars sets operands from the struct at base.
func loadScalars(operands []uint64, scalars []operandPlan, base unsafe.Pointer) {
	for i := range operands[:len(scalars)] {
		o := &scalars[i]
		switch p := unsafe.Add(base, o.offset); o.kind {
		case kindUint8:
			operands[i] = uint64(*(*uint8)(p))
		case kindUint16:
			operands[i] = uint64(*(*uint16)(p))
		case kindUint32:
			operands[i] = uint64(*(*uint32)(p))
		case kindUint64:
			operands[i] = *(*uint64)(p)
		case kindInt8:
			operands[i] = bitstream.Rotate(int64(*(*int8)(p)))
		case kindInt16:
			operands[i] = bitstream.Rotate(int64(*(*int16)(p)))
		case kindInt32:
			operands[i] = bitstream.Rotate(int64(*(*int32)(p)))
		case kindInt64:
			operands[i] = bitstream.Rotate(*(*int64)(p))
		}
	}
}

// storeArray stores operands in the array at p. It returns the index of one that does not fit, or -1.
func (o *operandPlan) storeArray(p unsafe.Pointer, operands []uint64) int {
	switch o.kind {
	case kindUint8:
		return storeUnsignedArray[uint8](p, operands, o.maxValue)
	case kindUint16:
		return storeUnsignedArray[uint16](p, operands, o.maxValue)
	case kindUint32:
		return storeUnsignedArray[uint32](p, operands, o.maxValue)
	case kindUint64:
		return storeUnsignedArray[uint64](p, operands, o.maxValue)
	case kindInt8:
		return storeSignedArray[int8](p, operands)
	case kindInt16:
		return storeSignedArray[int16](p, operands)
	case kindInt32:
		return storeSignedArray[int32](p, operands)
	default:
		return storeSignedArray[int64](p, operands)
	}
}

func storeUnsignedArray[T unsignedInteger](p unsafe.Pointer, operands []uint64, maxValue uint64) int {
	elements := unsafe.Slice((*T)(p), len(operands))
	for i, v := range operands {
		if !storeUnsigned[T](unsafe.Pointer(&elements[i]), v, maxValue) {
			return i
		}
	}
	return -1
}

func storeSignedArray[T signedInteger](p unsafe.Pointer, operands []uint64) int {
	elements := unsafe.Slice((*T)(p), len(operands))
	for i, v := range operands {
		if !storeSigned[T](unsafe.Pointer(&elements[i]), v) {
			return i
		}
	}
	return -1
}

// appendArray appends the operands for the array of length elements at p.
func (o *operandPlan) appendArray(operands []uint64, p unsafe.Pointer, length int) []uint64 {
	start := len(operands)
	operands = slices.Grow(operands, length)[:start+length]
	switch added := operands[start:]; o.kind {
	case kindUint8:
		loadUnsignedArray[uint8](added, p)
	case kindUint16:
		loadUnsignedArray[uint16](added, p)
	case kindUint32:
		loadUnsignedArray[uint32](added, p)
	case kindUint64:
		loadUnsignedArray[uint64](added, p)
	case kindInt8:
		loadSignedArray[int8](added, p)
	case kindInt16:
		loadSignedArray[int16](added, p)
	case kindInt32:
		loadSignedArray[int32](added, p)
	case kindInt64:
		loadSignedArray[int64](added, p)
	}
	return operands
}

func loadUnsignedArray[T unsignedInteger](operands []uint64, p unsafe.Pointer) {
	for i, value := range unsafe.Slice((*T)(p), len(operands)) {
		operands[i] = uint64(value)
	}
}

func loadSignedArray[T signedInteger](operands []uint64, p unsafe.Pointer) {
	for i, value := range unsafe.Slice((*T)(p), len(operands)) {
		operands[i] = bitstream.Rotate(int64(value))
	}
}

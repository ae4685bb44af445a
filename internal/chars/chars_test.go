package chars

import "testing"

func TestAppend(t *testing.T) {
	for _, c := range []struct {
		operands     []uint64
		extension    Extension
		invalidIndex int
	}{
		{[]uint64{'a', 0xC3, 0xA9}, ZeroExtended, -1},
		{[]uint64{'a', 0xFFFFFFC3, 0xFFFFFFA9}, SignExtended32, -1},
		{[]uint64{'a', 0xFFFFFFFFFFFFFFC3, 0xFFFFFFFFFFFFFFA9}, SignExtended64, -1},
		{[]uint64{'a', 0xC3, 0x1A9}, 0x100, 2},
		{[]uint64{0xFFFFFF00 | 'a', 0xC3, 0xA9}, SignExtended32, 0},
	} {
		text, extension, invalidIndex := Append([]byte(">"), c.operands)
		if string(text) != ">aé" || extension != c.extension || invalidIndex != c.invalidIndex {
			t.Errorf("Append(%#x) = %q, %#x, %d", c.operands, text, extension, invalidIndex)
		}
	}
}

package generate

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A Source makes every choice for a generator. Zero is always the simplest choice, and ends any list, so a source
// that is shrunk or runs out gives a smaller result.
type Source interface {
	// Choose returns a number below n or, if n is 0, any number.
	Choose(n uint64) uint64
	// Group runs a function whose choices make one element of a list, so that a shrinker can drop them together.
	Group(element func())
}

// Seed returns a source whose choices depend only on the seed.
func Seed(seed uint64) Source { return seeded{rand.NewPCG(seed, 0x6269_7463_6f64_65)} }

type seeded struct{ *rand.PCG }

func (seeded) Group(element func()) { element() }

func (s seeded) Choose(n uint64) uint64 { return reduceModulo(s.Uint64(), n) }

// Bytes returns a source that takes its choices from a fuzzer's input, and then chooses zero.
func Bytes(data []byte) Source { return &fromBytes{data} }

type fromBytes struct{ rest []byte }

func (*fromBytes) Group(element func()) { element() }

func (s *fromBytes) Choose(n uint64) uint64 {
	size := min((bits.Len64(n-1)+7)/8, len(s.rest))
	var v uint64
	for k, b := range s.rest[:size] {
		v |= uint64(b) << (8 * k)
	}
	s.rest = s.rest[size:]
	return reduceModulo(v, n)
}

func reduceModulo(v, n uint64) uint64 {
	if n == 0 {
		return v
	}
	return v % n
}

// chooser has helpers that draw common distributions from a Source.
type chooser struct{ Source }

func (c chooser) intn(n int) int { return int(c.Choose(uint64(n))) }

// oneIn is true once in n times, and false for the simplest choice.
func (c chooser) oneIn(n int) bool { return c.intn(n) == n-1 }

// repeat calls element about mean times, and at most four times as often.
func (c chooser) repeat(mean int, element func()) {
	more := true
	for k := 0; more && k < 4*mean; k++ {
		c.Group(func() {
			more = c.intn(mean+1) != 0
			if more {
				element()
			}
		})
	}
}

// chooseNumber favours small numbers and those around a power of two, where encodings change.
func (c chooser) chooseNumber() uint64 {
	switch c.intn(4) {
	case 0:
		return c.Choose(16)
	case 1:
		return -c.Choose(16)
	case 2:
		return 1<<c.Choose(64) - c.Choose(2)
	}
	return c.Choose(0)
}

// chooseText returns bytes other than zero that fit in six, seven or eight bits each.
func (c chooser) chooseText() string {
	alphabet := pick(c, "abcxyzABC019._", "ab $-\"\\%@\n\x1b~", "a\xc3\xa9\x80\xff")
	text := []byte{alphabet[c.intn(len(alphabet))]}
	c.repeat(3, func() { text = append(text, alphabet[c.intn(len(alphabet))]) })
	return string(text)
}

// chooseOptionalText returns text once in n times, and otherwise "".
func (c chooser) chooseOptionalText(n int) string {
	if c.oneIn(n) {
		return c.chooseText()
	}
	return ""
}

func (c chooser) chooseBytes() []byte {
	var data []byte
	c.repeat(6, func() { data = append(data, byte(c.Choose(256))) })
	return data
}

func pick[T any](s Source, options ...T) T { return options[s.Choose(uint64(len(options)))] }

func listOf[T any](c chooser, mean int, element func() T) []T {
	var list []T
	c.repeat(mean, func() { list = append(list, element()) })
	return list
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

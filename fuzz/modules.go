package fuzz

import (
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/module"
)

// Module generates valid modules of a dialect, as [generate.Module] does. They shrink to a few instructions.
func Module(d module.Dialect) *rapid.Generator[*module.Module] {
	return fromChoices(func(s generate.Source) *module.Module { return generate.Module(s, d) })
}

// Mutant generates mutated but well-formed versions of a stream, as [generate.Mutant] does. They shrink to the one
// change that matters. It panics if the stream is not well formed.
func Mutant(stream []byte) *rapid.Generator[[]byte] {
	return fromChoices(func(s generate.Source) []byte { return must(generate.Mutant(s, stream)) })
}

// fromChoices returns a generator whose choices rapid makes, and so can shrink.
func fromChoices[T any](build func(generate.Source) T) *rapid.Generator[T] {
	return rapid.Custom(func(t *rapid.T) T { return build(&rapidSource{t}) })
}

type rapidSource struct{ t *rapid.T }

// anyNumber is reduced to each range afterwards, since rapid draws from a narrow range far from evenly.
var anyNumber = rapid.Uint64()

func (s *rapidSource) Choose(n uint64) uint64 {
	v := anyNumber.Draw(s.t, "choice")
	if n == 0 {
		return v
	}
	return v % n
}

func (s *rapidSource) Group(element func()) {
	outer := s.t
	rapid.Custom(func(t *rapid.T) struct{} {
		s.t = t
		s.Choose(1) // rapid rejects a group that draws nothing
		element()
		return struct{}{}
	}).Draw(outer, "element")
	s.t = outer
}

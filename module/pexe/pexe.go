// Package pexe decodes and encodes PNaCl's portable executables, version 2.
//
// It sits between the record layer (packages records and records/pnacl) and the IR (package module). In the IR of a
// pexe every address is an i32, and so is every global. An initializer is an array of i8 (zero or data), a global (a
// relocation), [module.Module.Offset] of one, or a packed structure of those.
//
// A module that was not edited is written with the records that it was read from. If its file used PNaCl's standard
// abbreviations, the bytes are the same too.
package pexe

import (
	"errors"

	"github.com/bitcode/bitcode/internal/nacl"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/records"
)

// An Option adjusts decoding or encoding.
type Option func(*codec.Options)

// WithLimits replaces the default resource limits with l.
func WithLimits(l records.Limits) Option { return func(o *codec.Options) { o.Limits = l } }

// WithWorkers sets how many goroutines decode or encode bodies; the default is GOMAXPROCS. No result depends on it.
func WithWorkers(n int) Option { return func(o *codec.Options) { o.Workers = n } }

// WithLazyBodies defers decoding each function's body to its first access. The input must not change until then, and
// until [module.Module.Load] only one goroutine may use the module.
func WithLazyBodies() Option { return func(o *codec.Options) { o.Lazy = true } }

// WithCompression makes the encoder optimize the abbreviations for the module, as package compress does. The output is
// a quarter to a third smaller, and encoding takes several times as long.
func WithCompression() Option { return func(o *codec.Options) { o.Compress = true } }

// source is the decoder's record of a module's pexe, which the encoder needs to reproduce it.
type source struct {
	codec.Bodies
	header   records.Header
	layout   *codec.Layout
	encoding *codec.Encoding
	// hasSymtab is set if the file has a symbol table, even an empty one.
	hasSymtab bool

	// hasLocalNames and hasDegenerateInitializers report records in the file that PNaCl rejects: a function's symbol
	// table; an empty DATA or a COMPOUND of fewer than two parts. The encoder writes such records only if they are set.
	hasLocalNames, hasDegenerateInitializers bool
	firstRejection                           *records.Error // the one with the lowest offset
}

// rejectRecord notes that PNaCl does not allow the current entry of r, which is decoded nevertheless. While bodies are
// decoded, the caller holds the lock.
func (s *source) rejectRecord(r *codec.Reader, format string, args ...any) {
	if s.firstRejection != nil && s.firstRejection.Offset < r.Stream.Entry().Offset {
		return
	}
	s.firstRejection, _ = errors.AsType[*records.Error](r.Stream.Errorf("PNaCl does not allow "+format, args...))
	if r.Function != nil {
		s.firstRejection.Function = r.Function.String()
	}
}

var _ nacl.RecordChecker = (*source)(nil)

// CheckRecords implements [nacl.RecordChecker].
func (s *source) CheckRecords() error {
	if s.firstRejection == nil {
		return nil
	}
	return s.firstRejection
}

// moduleVersion is the only version that a module block has: that of relative value IDs.
const moduleVersion = 1

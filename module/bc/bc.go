// Package bc decodes and encodes LLVM bitcode, from LLVM 3.0 to 23, with the dialects of DirectX, Metal and
// RenderScript.
//
// It lies between the record layer (packages records and records/llvm) and the IR (package module). Nothing is
// upgraded: a module is written in the release that it was read in. An unedited module is also written with the same
// records, including unknown ones. For an edited one, see [ErrUnknownRecord].
//
// An LTO summary and a module hash are written as [module.LTO] says, and are computed again after an edit. The IR does
// not model use-list orders, the linker's symbol table or unknown blocks. They are written back unless an edit
// invalidates them; see [WithLeftOut].
package bc

import (
	"errors"

	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/records"
)

// The errors for a valid bitstream that is not exactly one IR module. They may be wrapped.
var (
	ErrSeveralModules = errors.New("the file holds several modules; use bc.DecodeAll")
	ErrIndex          = errors.New("this is a ThinLTO index, which holds no IR; only dis and the record commands apply")
	ErrTooOld         = errors.New("this is bitcode of LLVM 2 or earlier; only the record commands apply")
)

// ErrUnknownRecord is wrapped by the error for an edited module whose file has something that no known release of LLVM
// has, and that may refer to a type, a value or metadata. An edit renumbers those.
var ErrUnknownRecord = errors.New("the module cannot be encoded after an edit")

// An Option adjusts decoding or encoding.
type Option func(*codec.Options)

// WithLimits replaces the default resource limits with l.
func WithLimits(l records.Limits) Option { return func(o *codec.Options) { o.Limits = l } }

// WithWorkers sets how many goroutines decode or encode bodies; the default is GOMAXPROCS. No result depends on it.
func WithWorkers(n int) Option { return func(o *codec.Options) { o.Workers = n } }

// WithLazyBodies defers decoding each function's body to its first access. The input must not change until then, and
// until [module.Module.Load] only one goroutine may use the module.
func WithLazyBodies() Option { return func(o *codec.Options) { o.Lazy = true } }

// WithLeftOut makes the encoder call report for each part of the original file that it omits because an edit may have
// invalidated it, such as "symbol table". LLVM's tools regenerate these parts when they need them.
func WithLeftOut(report func(description string)) Option {
	return func(o *codec.Options) { o.ReportOmitted = report }
}

// WithCompression makes the encoder optimize the abbreviations for the module, as package compress does. The output is
// a quarter to a third smaller, and encoding takes several times as long.
func WithCompression() Option { return func(o *codec.Options) { o.Compress = true } }

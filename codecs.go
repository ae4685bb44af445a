package bitcode

import (
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/records"
)

// An Option adjusts decoding or encoding.
type Option func(*options)

type options struct {
	limits  records.Limits
	workers int
	lazy    bool
	leftOut func(what string)

	isConcurrent, allowsMismatch bool
}

// WithLimits replaces the default limits on the resources that a file may require.
func WithLimits(l records.Limits) Option { return func(o *options) { o.limits = l } }

// WithWorkers sets how many goroutines work on function bodies; the default is
// GOMAXPROCS. No result depends on it.
func WithWorkers(n int) Option { return func(o *options) { o.workers = n } }

// WithLazyBodies leaves each function's body to be decoded when it is first
// accessed. Until [module.Module.Load], only one goroutine may use the module.
func WithLazyBodies() Option { return func(o *options) { o.lazy = true } }

// WithLeftOut makes the encoder call report for each part of the original file that
// it omits because an edit may have invalidated it; see [bc.WithLeftOut].
func WithLeftOut(report func(what string)) Option { return func(o *options) { o.leftOut = report } }

// WithConcurrentEdits lets [File.Rewrite] call its edit from several goroutines at once, each with another module.
func WithConcurrentEdits() Option { return func(o *options) { o.isConcurrent = true } }

// WithMismatchAllowed lets [File.Rewrite] change a module whose object file also has machine code, which stays as it is.
// That is safe for an edit that keeps the module's meaning and its symbols, such as stripping.
func WithMismatchAllowed() Option { return func(o *options) { o.allowsMismatch = true } }

func applyOptions(opts []Option) (o options) {
	for _, apply := range opts {
		apply(&o)
	}
	return o
}

func (o options) getPexeOptions() []pexe.Option {
	opts := []pexe.Option{pexe.WithLimits(o.limits), pexe.WithWorkers(o.workers)}
	if o.lazy {
		opts = append(opts, pexe.WithLazyBodies())
	}
	return opts
}

func (o options) getLLVMOptions() []bc.Option {
	opts := []bc.Option{bc.WithLimits(o.limits), bc.WithWorkers(o.workers)}
	if o.lazy {
		opts = append(opts, bc.WithLazyBodies())
	}
	if o.leftOut != nil {
		opts = append(opts, bc.WithLeftOut(o.leftOut))
	}
	return opts
}

// decode returns the modules of a stream, which may have none.
func (o options) decode(s container.Stream) ([]*module.Module, error) {
	switch {
	case countModules(s) == 0:
		return nil, nil
	case s.Magic() == records.MagicPexe:
		m, err := pexe.Decode(s.Data, o.getPexeOptions()...)
		return []*module.Module{m}, err
	}
	return bc.DecodeAll(s.Data, o.getLLVMOptions()...)
}

// decodeModule returns module i of the count modules in s, and decodes no function body of the others.
func (o options) decodeModule(s container.Stream, i, count int) (*module.Module, error) {
	load := count > 1 && !o.lazy
	o.lazy = o.lazy || load
	modules, err := o.decode(s)
	if err == nil && load {
		err = modules[i].Load()
	}
	if err != nil {
		return nil, err
	}
	return modules[i], nil
}

// encode returns the modules as one stream.
func (o options) encode(modules ...*module.Module) ([]byte, error) {
	if modules[0].Dialect().PNaCl {
		return pexe.Encode(modules[0], o.getPexeOptions()...)
	}
	return bc.EncodeAll(modules, o.getLLVMOptions()...)
}

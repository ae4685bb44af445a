package bitcode

import (
	"errors"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/outline"
)

// Verify decodes and checks every module, and returns the first error. A ThinLTO
// index has no IR, and is valid if all its blocks and records are well formed.
// It also checks the hashes of a shader container; see [container.VerifyHashes].
func (f *File) Verify(options ...module.VerifyOption) error {
	options = append([]module.VerifyOption{module.WithWorkers(f.options.workers)}, options...)
	if f.NumModules() == 0 {
		return f.newNoModuleError()
	}
	number := 0
	for _, s := range f.Streams {
		modules, err := f.options.decode(s)
		if errors.Is(err, bc.ErrIndex) {
			modules, err = f.options.decodeWithIndexes(s)
		}
		if err != nil {
			return s.WrapError(err)
		}
		for i, m := range modules {
			if m == nil {
				continue // a ThinLTO index
			}
			if err := m.Verify(options...); err != nil {
				return f.wrapModuleError(number+i, err)
			}
		}
		number += len(modules)
	}
	return container.VerifyHashes(f.Streams)
}

// decodeWithIndexes reads every record of a stream, and returns its modules with nil for each ThinLTO index.
func (o options) decodeWithIndexes(s container.Stream) ([]*module.Module, error) {
	reader := records.NewReader(s.Data, records.WithLimits(o.limits))
	for reader.Next() {
		continue
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	contents, err := outline.Read(s.Data, records.WithLimits(o.limits))
	if err != nil {
		return nil, err
	}
	modules := make([]*module.Module, len(contents.Modules))
	for i, m := range contents.Modules {
		if m.IsIndex {
			continue
		}
		modules[i], err = bc.Decode(m.Stream(), o.getLLVMOptions()...)
		if err != nil {
			return nil, err
		}
	}
	return modules, nil
}

package bc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	_ "github.com/bitcode/bitcode/module/ll" // implements the String methods of handles
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// Decode returns the module in a bitcode file, which may have a wrapper header. An error in the stream is a
// [*records.Error], which has its position.
func Decode(data []byte, options ...Option) (*module.Module, error) {
	modules, err := decode(data, codec.NewOptions(options), true)
	if err != nil {
		return nil, err
	}
	return modules[0], nil
}

// DecodeAll is like [Decode] for a stream that may hold several modules.
func DecodeAll(data []byte, options ...Option) ([]*module.Module, error) {
	return decode(data, codec.NewOptions(options), false)
}

func decode(data []byte, o codec.Options, single bool) ([]*module.Module, error) {
	f := new(file)
	data, err := f.unwrap(data)
	if err != nil {
		return nil, err
	}
	f.implied = o.Limits.Implied(len(data))
	f.size = len(data)
	stream := records.NewReader(data, records.WithLimits(o.Limits))
	sources, starts := f.splitModules(stream)
	streamErr, trailing := stream.Err(), codec.CloneOrNil(stream.Trailing())
	switch {
	case streamErr == nil && len(sources) == 0:
		return nil, &records.Error{Err: errors.New("the stream holds no module")}
	case streamErr == nil && single && len(sources) > 1:
		return nil, ErrSeveralModules
	}
	keepOriginal := sync.OnceFunc(func() { f.original = bytes.Clone(data[:len(data)-len(trailing)]) })
	modules := make([]*module.Module, len(sources))
	for i, s := range sources {
		// Decoding a truncated module gives a more precise position than streamErr has.
		stream.Seek(starts[i])
		moduleStream := stream // each module keeps its reader for lazy bodies
		if i < len(sources)-1 {
			moduleStream = stream.Fork()
		}
		modules[i], err = s.decodeModule(moduleStream, o, streamErr != nil, keepOriginal)
		if err != nil {
			return nil, err
		}
	}
	if streamErr != nil {
		return nil, streamErr
	}
	modules[len(modules)-1].Trailing = trailing
	return modules, nil
}

// unwrap returns the stream in data, and saves its wrapper header, if any, in f.
func (f *file) unwrap(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte(records.MagicLLVM)) {
		return data, nil
	}
	streams, err := container.Find(data)
	if err != nil {
		return nil, err
	}
	s := streams[0]
	switch {
	case len(streams) > 1:
		return nil, fmt.Errorf("the file holds %d bitstreams; package container finds each", len(streams))
	case s.Magic() != records.MagicLLVM:
		return nil, fmt.Errorf("not LLVM bitcode, but %s", s.Format().Name)
	case len(s.In) == 0:
		f.wrapper = container.Stream{Wrapper: slices.Clone(s.Wrapper), Padding: slices.Clone(s.Padding)}
	}
	return s.Data, nil
}

// identification is the contents of the IDENTIFICATION block before a module.
type identification struct {
	isIdentified bool // the block is present
	producer     string
	epoch        uint64
}

func (id *identification) readEntry(e *records.Entry) {
	switch {
	case e.Kind != records.Record:
	case e.Code == llvm.IdentificationString:
		id.producer = chars.String(e.Ops)
	case e.Code == llvm.IdentificationEpoch && len(e.Ops) > 0:
		id.epoch = e.Ops[0]
	}
}

// splitModules scans the top-level blocks, and returns each module with the start position of its contents. A module's
// string table is the first one that follows it.
func (f *file) splitModules(stream *records.Reader) (sources []*source, starts []records.Position) {
	var unassigned []*opaqueItem // the blocks since the last module, string table or symbol table
	var blocks opaqueReader
	var pending identification // the last one in unassigned
	resolvedCount := 0
	for e := stream.Entry(); stream.Next(); {
		switch e.Block {
		case llvm.BlockInfo:
			stream.Skip()
		case llvm.BlockModule:
			sources = append(sources, &source{file: f, moduleIndex: len(sources), before: unassigned, identification: pending})
			starts, unassigned, pending = append(starts, stream.Mark()), nil, identification{}
			stream.Skip()
		case llvm.BlockIdentification:
			pending = identification{isIdentified: true}
			unassigned = append(unassigned, blocks.visitItem(stream, pending.readEntry))
		default:
			var lastBlob []byte
			block := blocks.visitItem(stream, func(e *records.Entry) {
				if e.Blob != nil {
					lastBlob = e.Blob
				}
			})
			unassigned = append(unassigned, block)
			if len(sources) == 0 || !block.isBlock(llvm.BlockStrtab, llvm.BlockSymtab) {
				continue
			}
			last := sources[len(sources)-1]
			last.after, unassigned, pending = append(last.after, unassigned...), nil, identification{}
			if block.isBlock(llvm.BlockStrtab) && lastBlob != nil {
				for strings := block.getBlob(lastBlob); resolvedCount < len(sources); resolvedCount++ {
					sources[resolvedCount].stringTable = strings
				}
			}
		}
	}
	f.moduleCount = len(sources)
	if f.moduleCount > 0 {
		sources[f.moduleCount-1].after = append(sources[f.moduleCount-1].after, unassigned...)
	}
	return sources, starts
}

// decodeModule reads the module block that stream has just entered. If isStreamCorrupt is set, the string table may be
// missing.
func (s *source) decodeModule(stream *records.Reader, o codec.Options, isStreamCorrupt bool, keepOriginal func()) (*module.Module, error) {
	s.encoding = &encoding{hasIdentification: s.isIdentified}
	start := stream.Mark()
	version, err := inferVersion(stream, s.producer, s.encoding.hasIdentification)
	stream.Seek(start)
	if err != nil {
		return nil, err
	}
	m := module.New(module.Dialect{Version: version, TypedPointers: !spec.OpaquePointers.In(version)})
	m.Producer = s.producer
	isForeign := isForeignProducer(s.producer)
	if isForeign {
		keepOriginal() // its writer may encode any record in a way of its own
		o.Lazy = false // the bodies take part in its version
	}
	r := newModuleReader(codec.NewReader(stream, llvm.Format, m, o, s.file.implied), s, isStreamCorrupt)
	r.KeepOriginal, r.StreamBits = keepOriginal, 8*uint64(s.file.size)
	r.IsLaterRelease = spec.Newest.Before(version) || version == spec.Newest && !isExactRelease(s.producer)
	if s.epoch != 0 {
		r.Failf("unsupported bitcode epoch %d, expected 0", s.epoch)
	}
	r.readModule()
	if err := s.FinishModule(r.Reader, r.newBodyReader); err != nil {
		return nil, err
	}
	if isForeign || lacksReleaseEvidence(m) {
		dialect := m.Dialect()
		dialect.Version = inferVersionFromContents(m)
		r.Store.SetDialect(dialect)
	}
	if !isExactRelease(s.producer) {
		r.Store.Inexact = &store.Decoded{
			Types: len(r.Store.Types()), Globals: len(r.Store.Globals()), AttributeLists: len(r.Store.AttributeLists()),
		}
	}
	s.lto, s.release = s.layout.getLTO(), version
	m.LTO = s.lto
	s.fingerprint, r.Store.Source = mixModule(s.fingerprint, m), s
	return m, nil
}

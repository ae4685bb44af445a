package pexe

import (
	"errors"
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/pnacl"
)

// Encode returns m as a pexe, followed by its trailing bytes. It generates the FORWARDTYPEREF records.
//
// PNaCl rejects names of local values and blocks, an empty DATA record, and a COMPOUND record of fewer than two parts.
// Unless m was decoded from a file that had them, the names are omitted and the initializers are written in an
// equivalent form.
//
// The module need not pass the verifier, but the format must be able to represent it; the error names the first type,
// instruction or global that it cannot.
func Encode(m *module.Module, options ...Option) ([]byte, error) {
	if err := m.Load(); err != nil {
		return nil, err
	}
	s, decoded := storage.Of(m).Source.(*source)
	if !decoded {
		s = &source{header: records.PexeHeader(), encoding: new(codec.Encoding)}
	}
	layout, hasSymtab := s.layout, s.hasSymtab
	if !decoded || storage.Of(m).Edits != 0 {
		var err error
		layout, err = planLayout(m)
		if err != nil {
			return nil, err
		}
		hasSymtab = len(layout.Symbols) > 0
	}
	if err := checkProperties(m); err != nil {
		return nil, err
	}
	if !m.Dialect().PNaCl {
		return nil, errors.New("the module is LLVM IR; package passes/thaw turns one in PNaCl's subset into a pexe")
	}
	w := codec.NewWriter(records.NewWriter(s.header), m, layout, s.encoding, codec.NewOptions(options))
	s.writeModule(w, hasSymtab)
	if w.Err() != nil {
		return nil, w.Err()
	}
	data, err := w.FinishStream(w.Stream)
	if err != nil {
		return nil, err
	}
	return append(data, m.Trailing...), nil
}

func (s *source) writeModule(w *codec.Writer, hasSymtab bool) {
	a, stream := getAbbrevs(len(w.Layout.Types)), w.Stream
	definitions, variables := w.ListDefinitions(), slices.Collect(w.Module.Variables())
	stream.Grow(w.EstimateSize(definitions) + w.Store.Constants.DataSize() + 16*len(w.Layout.Values) + len(w.Module.Trailing))
	stream.Enter(pnacl.BlockModule, moduleWidth)
	stream.Record(records.Unabbreviated, pnacl.ModuleVersion, []uint64{moduleVersion})
	a.writeBlockInfo(stream)

	stream.Enter(pnacl.BlockType, typesWidth)
	a.types.Define(stream)
	w.WriteTypes(a.types)
	stream.End()

	for f := range w.Module.Functions() {
		stream.Record(records.Unabbreviated, pnacl.ModuleFunction, []uint64{
			w.TypeID(uint32(f.Signature().Index())), uint64(f.CallConv), codec.BoolToBit(f.IsDeclaration()), uint64(f.Linkage),
		})
	}
	s.writeVariables(w, a, variables)
	if hasSymtab {
		stream.Enter(pnacl.BlockValueSymtab, codec.SymbolWidth)
		for _, ref := range w.Layout.Symbols {
			w.Put(uint64(w.ID(ref)))
			w.EmitText(codec.SymbolAbbrevs, pnacl.VSTEntry, w.Store.Globals()[ref.Index()].Name())
		}
		stream.End()
	}
	w.InstAbbrevs = a.function
	w.WriteBodies(definitions, functionWidth, func(fork *codec.Writer) codec.BodyWriter {
		return bodyWriter{fork, a, s.hasLocalNames}.writeBody
	})
	stream.End()
}

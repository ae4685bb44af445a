package bc

import (
	"cmp"
	"errors"
	"slices"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/module/summary"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// Encode returns m as bitcode of its dialect's release, followed by its trailing bytes, and in the wrapper that
// [Decode] found it in. The module need not pass the verifier.
func Encode(m *module.Module, options ...Option) ([]byte, error) {
	return EncodeAll([]*module.Module{m}, options...)
}

// EncodeAll is like [Encode], and puts several modules in one stream.
func EncodeAll(modules []*module.Module, options ...Option) ([]byte, error) {
	if len(modules) == 0 {
		return nil, errors.New("there is no module to encode")
	}
	o := codec.NewOptions(options)
	data, err := encode(modules, o, 0)
	if errors.Is(err, codec.ErrMissingType) {
		// A decoded file can lack a type that its records only imply or declare incorrectly. The encoder writes that
		// type explicitly, so it needs a new layout.
		return encode(modules, o, store.EditedBodies)
	}
	return data, err
}

// encode encodes modules as if each had edits in addition to its own.
func encode(modules []*module.Module, o codec.Options, edits store.Edits) ([]byte, error) {
	var omitted []string
	report := o.ReportOmitted
	o.ReportOmitted = func(description string) {
		if !slices.Contains(omitted, description) {
			omitted = append(omitted, description)
		}
	}
	jobs := make([]encodeJob, len(modules))
	for i, m := range modules {
		if err := jobs[i].prepare(m); err != nil {
			return nil, err
		}
		jobs[i].edits |= edits
	}
	// The copy of a stream stands only for the whole, unchanged file. Without it, the decoded layout is incomplete.
	isUnchanged := jobs[0].file.moduleCount == len(jobs)
	for i, j := range jobs {
		isUnchanged = isUnchanged && j.file == jobs[0].file && j.moduleIndex == i && j.edits == 0 &&
			j.module.Producer == j.producer && j.module.LTO == j.lto
	}
	for i := range jobs {
		if jobs[i].file.original != nil && !isUnchanged {
			jobs[i].edits |= store.EditedBodies
		}
		if err := jobs[i].prepareSummary(o); err != nil {
			return nil, err
		}
	}
	// The string and symbol tables stay valid only for the file's complete, ordered set of modules with unedited
	// globals.
	reusesTables := jobs[0].file.moduleCount == len(jobs)
	for i, j := range jobs {
		reusesTables = reusesTables && j.file == jobs[0].file && j.moduleIndex == i && j.edits&store.EditedGlobals == 0 && !j.addsStrings()
	}
	data, err := writeStream(jobs, o, reusesTables)
	if err != nil {
		return nil, err
	}
	for _, m := range modules {
		data = append(data, m.Trailing...)
	}
	if wrapper := jobs[0].file.wrapper; wrapper.Wrapper != nil {
		wrapper.Data = data
		data, err = wrapper.Append(nil)
		if err != nil {
			return nil, err
		}
	}
	for _, description := range omitted {
		report(description)
	}
	return data, nil
}

func writeStream(jobs []encodeJob, o codec.Options, reusesTables bool) ([]byte, error) {
	if j := jobs[0]; j.file.original != nil && j.edits == 0 {
		return o.Finish(slices.Clone(j.file.original))
	}
	stream := records.NewWriter(records.LLVMHeader())
	for _, j := range jobs {
		if err := j.writeModule(stream, o, reusesTables); err != nil {
			return nil, err
		}
	}
	return o.FinishStream(stream)
}

// An encodeJob is one module to encode.
type encodeJob struct {
	*source
	module *module.Module
	edits  store.Edits
	// summary is the summary to write, or nil if the module has none or the decoded one is still valid.
	summary    *summary.Index
	addedNames map[*module.Global]string // of the unnamed globals, which a summary cannot describe
}

func (j *encodeJob) prepare(m *module.Module) error {
	if m.Dialect().PNaCl {
		return errors.New("the module is a pexe; package passes/thaw turns one into LLVM IR")
	}
	if err := m.Load(); err != nil {
		return err
	}
	m = storage.Of(m).Normalized()
	j.module, j.edits = m, storage.Of(m).Edits
	var decoded bool
	j.source, decoded = storage.Of(m).Source.(*source)
	if !decoded {
		r := m.Dialect().Version
		j.source = &source{file: new(file), layout: new(layout), encoding: &encoding{
			Encoding: &codec.Encoding{OldFunctionTypes: !spec.ShortFunctionTypes.In(r)},
			version:  moduleVersion(r), hasIdentification: spec.Identification.In(r),
		}}
	}
	if !decoded || j.edits&store.EditedGlobals == 0 && computeFingerprint(m) != j.fingerprint {
		j.edits |= store.EditedGlobals
	}
	return nil
}

func (j encodeJob) writeModule(stream *records.Writer, o codec.Options, reusesTables bool) error {
	l := j.layout
	if j.edits != 0 {
		var err error
		l, err = planLayout(j.module, j.source)
		if err != nil {
			return err
		}
		j.layout.visitOpaqueItems(func(part *opaqueItem) {
			if !part.isLTOData() {
				o.ReportOmitted(part.String())
			}
		})
	}
	start := j.writeLeadingBlocks(stream)
	w := newModuleWriter(stream, j, l, o)
	w.writeModule(start)
	if w.Err() != nil {
		return w.Err()
	}
	for _, block := range j.after {
		switch {
		case reusesTables || !block.isBlock(llvm.BlockSymtab, llvm.BlockStrtab):
			block.write(stream)
		case block.isBlock(llvm.BlockSymtab):
			o.ReportOmitted(block.String())
		}
	}
	if !reusesTables && j.encoding.version >= 2 {
		if w.reusesStringTable {
			w.stringTable = append([]byte(j.stringTable), w.stringTable...)
		}
		stream.Enter(llvm.BlockStrtab, 3)
		stream.RecordBlob(stream.Define(abbrev.New(abbrev.Literal(llvm.StrtabBlob), abbrev.Blob())), llvm.StrtabBlob, nil, w.stringTable)
		stream.End()
	}
	return nil
}

// writeLeadingBlocks writes the blocks that precede the module block, and returns the base of the module's offsets: the
// position one word before the IDENTIFICATION block or, without one, before the module block.
func (j encodeJob) writeLeadingBlocks(stream *records.Writer) (start uint64) {
	var original *opaqueItem
	for _, block := range j.before {
		if block.isBlock(llvm.BlockIdentification) {
			original = block
		} else {
			block.write(stream)
		}
	}
	start = stream.Pos() - 32
	producer := j.module.Producer
	switch {
	case original != nil && producer == j.producer:
		original.write(stream)
	case j.encoding.hasIdentification:
		producer = cmp.Or(producer, defaultProducer(j.module.Dialect().Version))
		stream.Enter(llvm.BlockIdentification, 3)
		text := stream.Define(abbrev.New(abbrev.Literal(llvm.IdentificationString), abbrev.Array(), abbrev.Fixed(8)))
		stream.RecordString(text, llvm.IdentificationString, nil, producer)
		stream.Record(records.Unabbreviated, llvm.IdentificationEpoch, []uint64{0})
		stream.End()
	}
	return start
}

// visitOpaqueItems visits the blocks and records of a module that the IR does not model.
func (l *layout) visitOpaqueItems(visit func(*opaqueItem)) {
	for _, p := range l.moduleSections {
		if p.opaque != nil {
			visit(p.opaque)
		}
	}
	for _, body := range l.bodies {
		for i := 0; body != nil && i < len(body.opaque); i++ {
			visit(body.opaque[i])
		}
	}
}

package pexe

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	_ "github.com/bitcode/bitcode/module/ll" // implements the String methods of handles
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/pnacl"
)

// Decode returns the module in a pexe. An error in the file is a [*records.Error], which has its position.
func Decode(data []byte, options ...Option) (*module.Module, error) {
	o := codec.NewOptions(options)
	if !bytes.HasPrefix(data, []byte(records.MagicPexe)) {
		return nil, &records.Error{Err: errors.New("not a pexe: the file does not start with PEXE")}
	}
	stream := records.NewReader(data, records.WithLimits(o.Limits))
	if version := stream.Header().Version(); stream.Err() == nil && version != 2 {
		return nil, &records.Error{Err: fmt.Errorf("unsupported pexe version %d, expected 2", version)}
	}
	m := module.New(module.PNaCl())
	r := codec.NewReader(stream, pnacl.Format, m, o, o.Limits.Implied(len(data)))
	r.Versions.Module, r.StreamBits = moduleVersion, 8*uint64(len(data))
	s := &source{header: cloneHeader(stream.Header()), layout: r.Layout, encoding: r.Encoding}
	if r.Next() && r.Code != codec.BlockCode+pnacl.BlockModule {
		r.FailUnexpected()
	}
	s.readModule(r)
	if r.Err() == nil {
		m.Trailing = codec.CloneOrNil(data[stream.Pos()/8:])
	}
	if err := s.FinishModule(r, s.newBodyReader); err != nil {
		return nil, err
	}
	r.Store.Source = s
	return m, nil
}

func (s *source) readModule(r *codec.Reader) {
	hasGlobals := false
	for r.Next() {
		switch r.Code {
		case pnacl.ModuleVersion:
			if version := r.ReadUint(); version != moduleVersion {
				r.Failf("unsupported module version %d, expected %d", version, moduleVersion)
			}
			r.ExpectEnd()
		case codec.BlockCode + pnacl.BlockInfo:
			r.SkipBlock()
		case codec.BlockCode + pnacl.BlockType:
			r.ReadTypes()
		case pnacl.ModuleFunction:
			if hasGlobals {
				r.Failf("expected before the GLOBALVAR block")
			}
			s.readFunction(r)
		case codec.BlockCode + pnacl.BlockGlobals:
			if hasGlobals {
				r.Failf("duplicate GLOBALVAR block")
			}
			hasGlobals = true
			s.readVariables(r)
		case codec.BlockCode + pnacl.BlockValueSymtab:
			s.hasSymtab = true
			r.ReadSymbols(true)
		case codec.BlockCode + pnacl.BlockFunction:
			s.SkipBody(r)
		default:
			r.FailUnexpected()
		}
	}
}

func (s *source) readFunction(r *codec.Reader) {
	signature := r.ReadType()
	if !r.CheckFunctionType(signature) {
		return
	}
	f := r.Module.NewFunction("", signature)
	f.CallConv = module.CallConv(r.ReadAtMost(math.MaxUint16))
	if declaration := r.ReadBool(); !declaration {
		s.AddDefinition(r, f)
	}
	f.Linkage = module.Linkage(r.ReadUint8())
	r.ExpectEnd()
	r.DefineGlobal(&f.Global)
}

// cloneHeader returns a copy of h that does not reference the input.
func cloneHeader(h records.Header) records.Header {
	h.Fields = slices.Clone(h.Fields)
	for i := range h.Fields {
		h.Fields[i].Data = slices.Clone(h.Fields[i].Data)
	}
	return h
}

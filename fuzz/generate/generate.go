// Package generate makes random valid modules, for pexes and for LLVM bitcode.
//
// Every choice comes from a [Source], so one generator serves a seed, a fuzzer's bytes and, through package fuzz,
// rapid. It imports no testing library.
//
// The modules pass the verifier, and LLVM's. They are not meant to run: they divide by zero, dereference null pointers
// and loop forever.
package generate

import (
	"strconv"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
)

// Module returns a valid module in the dialect of PNaCl, or of LLVM 3.6 to 23. It uses whatever that dialect has, and
// lays its blocks out in any order, so that forward references are common.
func Module(s Source, d module.Dialect) *module.Module {
	g := &generator{
		chooser: chooser{s}, m: module.New(d),
		pexe: d.PNaCl, release: d.Version,
	}
	if g.pexe {
		g.buildPexeModule()
	} else {
		g.buildLLVMModule()
	}
	return g.m
}

type generator struct {
	chooser
	m       *module.Module
	pexe    bool
	release spec.Version

	names     int
	structs   []*module.Type
	addresses []module.Value     // of the globals that any constant may reference
	functions []*module.Function // possible callees
	comdats   []*module.Comdat
	nodes     []module.Metadata // possible tuple elements
	debugInfo
}

// has reports whether the module is LLVM IR of a release that has the feature.
func (g *generator) has(feature spec.Span) bool { return !g.pexe && feature.In(g.release) }

// lacks reports whether the module is LLVM IR of a release that lacks the feature.
func (g *generator) lacks(feature spec.Span) bool { return !g.pexe && !feature.In(g.release) }

func (g *generator) hasOp(op module.Opcode) bool { return g.has(spec.Opcodes[op].Span) }

func (g *generator) hasType(kind module.TypeKind) bool { return g.has(spec.TypeKinds[kind].Span) }

func (g *generator) hasNode(kind string) bool { return debuginfo.ForRelease(kind, g.release) != nil }

// chooseUniqueName returns a name that no other call returns.
func (g *generator) chooseUniqueName() string {
	g.names++
	return g.chooseText() + "." + strconv.Itoa(g.names)
}

// chooseOptionalName is chooseUniqueName, or sometimes no name.
func (g *generator) chooseOptionalName() string {
	if g.oneIn(6) {
		return ""
	}
	return g.chooseUniqueName()
}

func (g *generator) i32(n int) module.Value { return g.m.Int(g.m.IntType(32), int64(n)) }

// chooseAlign returns a power of two.
func (g *generator) chooseAlign() uint64 { return 1 << g.intn(pick(g, 5, 5, 30)) }

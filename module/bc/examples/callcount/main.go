// Callcount instruments a module so that its program counts its direct calls, and prints the counts at exit:
//
//	clang++ -g -O2 -c -emit-llvm program.cpp
//	go run ./module/bc/examples/callcount program.bc > counted.bc && clang++ counted.bc -o program
package main

import (
	"log"
	"os"
	"strings"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: callcount FILE")
	}
	m, err := bitcode.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	addReport(m, addCounters(m))
	if err := m.Verify(); err != nil {
		log.Fatal(err)
	}
	data, err := bitcode.Encode(m)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := os.Stdout.Write(data); err != nil {
		log.Fatal(err)
	}
}

// purityAttributes promise that code writes no global variable, which no longer holds.
var purityAttributes = []module.AttributeSpec{
	module.AttrMemory, module.AttrReadNone, module.AttrReadOnly, module.AttrWriteOnly, module.AttrArgMemOnly,
	module.AttrInaccessibleMemOnly, module.AttrInaccessibleMemOrArgMemOnly, module.AttrSpeculatable,
}

// addCounters increments a counter before each direct call, and returns the counter of each callee.
func addCounters(m *module.Module) map[*module.Function]*module.Variable {
	i64, counters := m.IntType(64), map[*module.Function]*module.Variable{}
	var b module.Builder
	for f := range m.Functions() {
		for inst := range f.Insts() {
			callee := inst.Callee().StripPointerCasts().Function()
			if callee == nil || strings.HasPrefix(callee.Name(), "llvm.") {
				continue
			}
			if counters[callee] == nil {
				counters[callee] = m.NewVariable("count."+callee.Name(), m.Zero(i64))
				counters[callee].Linkage = module.Private
			}
			// Before gives the new instruction the debug location of the call.
			b.Before(inst).AtomicRMW(module.RMWAdd, counters[callee].Value(), m.Int(i64, 1), 0, module.Atomicity{Ordering: module.Monotonic})
			inst.RemoveAttributes(module.FunctionSlot, purityAttributes...)
			f.RemoveAttributes(module.FunctionSlot, purityAttributes...)
		}
	}
	return counters
}

// addReport adds a destructor that prints each counter.
func addReport(m *module.Module, counters map[*module.Function]*module.Variable) {
	format := m.GlobalString("%lld calls of %s\n")
	printf := m.DeclareFunction("printf", m.VariadicFuncType(m.IntType(32), format.Type()))
	report := m.NewFunction("count.report", m.FuncType(m.VoidType()))
	report.Linkage = module.Internal
	b := module.NewBuilder(report.NewBlock(""))
	for f := range m.Functions() {
		if counter := counters[f]; counter != nil {
			b.Call(printf, format, b.Load(counter.ValueType(), counter.Value(), 0), m.GlobalString(f.Name()))
		}
	}
	b.RetVoid()
	m.AddDestructors(module.DefaultPriority, report)
}

package generate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/pnacl"
	"github.com/bitcode/bitcode/records/schema"
)

func generateModules(count uint64, dialects ...module.Dialect) (all []*module.Module) {
	for _, d := range dialects {
		for seed := range count {
			all = append(all, generate.Module(generate.Seed(seed), d))
		}
	}
	return all
}

// generateLLVMModules returns mostly modules of the newest release, and some of each release that has its own record
// variants.
func generateLLVMModules() []*module.Module {
	oldest := module.Dialect{Version: module.Version{Major: 3, Minor: 6}, TypedPointers: true}
	older := generateModules(150, module.LLVM(21), module.LLVM(14), module.LLVM(13), module.LLVM(4), oldest)
	return append(generateModules(600, module.LLVM(23)), older...)
}

// listUnreachedRecords returns the records of a format that no module is written with, as BLOCK.RECORD.
func listUnreachedRecords(t *testing.T, format *schema.Format, all []*module.Module, skippedBlocks ...uint64) (names []string) {
	seen := map[*schema.Record]bool{} // several blocks share the records of metadata
	for _, m := range all {
		file, err := bitcode.Encode(m)
		if err != nil {
			t.Fatal(err)
		}
		for r := records.NewReader(file); r.Next(); {
			if e := r.Entry(); e.Kind == records.Record {
				seen[format.Block(uint64(e.Block)).Record(uint64(e.Code))] = true
			}
		}
	}
	for block := range uint64(100) {
		for code := range uint64(100) {
			if r := format.Block(block).Record(code); r != nil && !seen[r] && !slices.Contains(skippedBlocks, block) {
				names, seen[r] = append(names, format.BlockName(block)+"."+r.Name), true
			}
		}
	}
	slices.Sort(names)
	return names
}

func TestPexesReachEveryRecord(t *testing.T) {
	expected := []string{"VALUE_SYMTAB.BBENTRY"} // PNaCl rejects local names
	if names := listUnreachedRecords(t, pnacl.Format, generateModules(300, module.PNaCl()), pnacl.BlockInfo); !slices.Equal(names, expected) {
		t.Errorf("unreached: %s, expected %s", names, expected)
	}
}

func TestPexesSatisfyLoaderRules(t *testing.T) {
	for seed := range uint64(300) {
		data, err := pexe.Encode(generate.Module(generate.Seed(seed), module.PNaCl()))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		m, err := pexe.Decode(data)
		if err == nil {
			err = m.Verify(module.WithPNaClLoaderRules())
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestLLVMModulesReachEveryRecord(t *testing.T) {
	const (
		// Only LLVM 3.5 or earlier, or no release at all, wrote these.
		obsolete = `CONSTANTS.INLINEASM_OLD FUNCTION.CMP FUNCTION.SELECT FUNCTION.UNWIND METADATA.OLD_FN_NODE
			METADATA.OLD_NODE MODULE.DEPLIB MODULE.METADATA_VALUES MODULE.PURGEVALS PARAMATTR.ENTRY_OLD TYPE.FUNCTION_OLD`
		// These belong to ThinLTO, but for a type that no record refers to.
		unmodelled = "MODULE.HASH VALUE_SYMTAB.COMBINED_ENTRY VALUE_SYMTAB.COMBINED_FNENTRY TYPE.LABEL"
	)
	expected := strings.Fields(obsolete + " " + unmodelled)
	slices.Sort(expected)
	// The IR does not model what these blocks hold.
	got := listUnreachedRecords(t, llvm.Format, generateLLVMModules(), llvm.BlockInfo, llvm.BlockUseList, llvm.BlockModuleStrtab,
		llvm.BlockSummary, llvm.BlockFullLTOSummary, llvm.BlockSymtab)
	if diff := cmp.Diff(expected, got); diff != "" {
		t.Errorf("unreached records (-expected +got):\n%s", diff)
	}
}

func checkAllReached[T interface{ ~uint8 }](t *testing.T, seen map[T]bool, first, last T) {
	t.Helper()
	for v := first; v <= last; v++ {
		if !seen[v] {
			t.Errorf("%T %v is never generated", v, v)
		}
	}
}

func TestLLVMModulesReachAllOfTheIR(t *testing.T) {
	ops, rmws, tails := map[module.Opcode]bool{}, map[module.RMWOp]bool{}, map[module.TailKind]bool{}
	kinds, types, forms := map[module.Kind]bool{}, map[module.TypeKind]bool{}, map[module.AttributeForm]bool{}
	var flags module.Flags
	for _, m := range generateLLVMModules() {
		for f := range m.Functions() {
			types[f.Signature().Kind()] = true
			for inst := range f.Insts() {
				ops[inst.Op()], rmws[inst.RMWOp()], tails[inst.TailKind()] = true, true, true
				types[inst.Type().Kind()], flags = true, flags|inst.Flags()
				for _, v := range inst.Operands() {
					kinds[v.Kind()], types[v.Type().Kind()] = true, true
				}
				for _, group := range inst.Attributes().Groups() {
					for _, a := range group.Attributes {
						forms[a.Form] = true
					}
				}
			}
		}
	}
	checkAllReached(t, ops, module.OpRet, module.OpDbgLabel)
	checkAllReached(t, rmws, module.RMWXchg, module.RMWFMinimumNum)
	checkAllReached(t, tails, module.PlainCall, module.NoTail)
	checkAllReached(t, kinds, module.InstValue, module.ConstInlineAsm)
	checkAllReached(t, types, module.VoidKind, module.ByteKind)
	checkAllReached(t, forms, module.EnumAttribute, module.RangeListAttribute)
	if missing := (module.HasUnwind<<1 - 1) &^ flags; missing != 0 {
		t.Errorf("flags %#x are never generated", missing)
	}
}

func TestForwardReferencesAreCommon(t *testing.T) {
	for _, d := range []module.Dialect{module.PNaCl(), module.LLVM(22)} {
		all, with := generateModules(200, d), 0
		for _, m := range all {
			if hasForwardReference(m) {
				with++
			}
		}
		if with < len(all)/4 {
			t.Errorf("%+v: only %d of %d modules have one outside a phi", d, with, len(all))
		}
	}
}

func hasForwardReference(m *module.Module) bool {
	for f := range m.Functions() {
		defined := map[module.Value]bool{}
		for inst := range f.Insts() {
			for _, v := range inst.Operands() {
				if v.Kind() == module.InstValue && !defined[v] && inst.Op() != module.OpPhi {
					return true
				}
			}
			defined[inst.Value()] = true
		}
	}
	return false
}

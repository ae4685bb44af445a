package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/compress"
)

// A row is one path through the library or the command, and its baseline.
type row struct {
	name       string
	baseline   string
	target     float64 // how many times as fast it should be
	inputKinds kind
	measure    func(*bench, *input) (measurement, error)
}

// Placeholders in a command line.
const (
	inFile  = "IN"
	outFile = "OUT"
)

var rows = []row{
	{"read", "llvm_peer read", 3.5, anyStream, measureLibrary("read", readRecords)},
	{"write", "llvm_peer write", 3, anyStream, measureLibrary("write", writeRecords)},
	{"pexe.Decode", "llvm_peer read", 1.4, pexeModule, measureDecoder("read", decodePexe)},
	{"pexe.Encode", "llvm_peer read", 1.8, pexeModule, measureOnModule("read", decodePexe, func(m *module.Module) error {
		_, err := pexe.Encode(m)
		return err
	})},
	{"bc.Decode", "llvm_peer decode", 6, llvmModule, measureDecoder("decode", decodeLLVM)},
	{"bc.Encode", "llvm_peer encode", 6, llvmModule, measureOnModule("encode", decodeLLVM, encodeLLVM)},
	{"edited", "llvm_peer encode", 3, llvmModule, measureOnModule("encode", decodeAndEditLLVM, encodeLLVM)},
	{"ll.Print", "llvm_peer print", 8, llvmModule, measureOnModule("print", decodeLLVM, func(m *module.Module) error {
		m.LTO = module.LTO{} // the peer prints no summary
		return ll.Print(io.Discard, m)
	})},
	{"Verify", "llvm_peer verify", 3, llvmModule, measureOnModule("verify", decodeLLVM, func(m *module.Module) error {
		return m.Verify()
	})},
	{"ll.Parse", "llvm_peer parse", 5, llvmModule, measureOnText(measureLibrary("parse", func(text []byte) (func() error, error) {
		return func() error {
			_, err := ll.Parse(text)
			return err
		}, nil
	}))},
	{"assemble", "llvm-as-22", 5, llvmModule, measureOnText(newCommandRow("", "assemble IN -o OUT", "llvm-as-22 IN -o OUT", 0, 0).measure)},
	// PNaCl's own compressor takes ten times as long as the peer's reading.
	{"compress", "llvm_peer read", 0.1, pexeModule | llvmModule | llvmIndex, measureLibrary("read", func(data []byte) (func() error, error) {
		return func() error {
			_, err := compress.Stream(data)
			return err
		}, nil
	})},
	newCommandRow("stats", "stats IN", "llvm-bcanalyzer-22 IN", 4, llvmModule|llvmIndex),
	newCommandRow("dump", "dump IN", "llvm-bcanalyzer-22 -dump IN", 4, llvmModule|llvmIndex),
	newCommandRow("dis", "dis IN", "llvm-dis-22 IN -o -", 7, llvmModule),
	newCommandRow("verify", "verify IN", "opt-22 -passes=verify -disable-output IN", 7, llvmModule),
	newCommandRow("convert", "convert IN -o OUT", "opt-22 -disable-verify IN -o OUT", 7, llvmModule),
	newCommandRow("convert --llvm 14", "convert --llvm 14 IN -o OUT", "opt-22 -disable-verify IN -o OUT", 2, llvmModule),
	newCommandRow("summary", "convert --summary thin IN -o OUT", "opt-22 -disable-verify -passes=name-anon-globals -module-summary -module-hash IN -o OUT", 5, llvmModule),
	newCommandRow("strip-debug", "opt -p strip-debug IN -o OUT", "opt-22 -strip-debug IN -o OUT", 5, llvmModule),
	newCommandRow("link", "link IN -o OUT", "llvm-link-22 IN -o OUT", 5, llvmModule),
	{"link --only-needed", "llvm-link-22 --only-needed", 5, llvmModule, measureOnlyNeeded},
	{"extract", "llvm-extract-22", 3, llvmModule, measureExtract},
	{"pexe-to-bc", "opt-22 -disable-verify, on the result", 3, pexeModule, measurePexeConversion},
	{"archive", "opt-22 -strip-debug on each member, then llvm-ar-22", 5, llvmModule, measureArchive},
	newCommandRow("info", "info IN", "llvm-nm-22 IN", 3, llvmModule),
	newCommandRow("symbols", "symbols IN", "llvm-nm-22 IN", 3, llvmModule),
}

// measureOnText returns a function that calls measure with the assembly of its input.
func measureOnText(measure func(*bench, *input) (measurement, error)) func(*bench, *input) (measurement, error) {
	return func(b *bench, in *input) (measurement, error) {
		text, err := exec.Command("llvm-dis-22", in.path, "-o", "-").Output()
		if err != nil {
			return measurement{}, err
		}
		// llvm-as rejects the summary of an upgraded module, which has the old names of intrinsics.
		text, _, _ = bytes.Cut(text, []byte("\n^0 = "))
		path := filepath.Join(b.dir, "input.ll")
		if err := os.WriteFile(path, text, 0o666); err != nil {
			return measurement{}, err
		}
		return measure(b, &input{name: in.name, path: path, data: text, kind: in.kind, peerTimes: map[string]time.Duration{}})
	}
}

func decodePexe(data []byte) (*module.Module, error) { return pexe.Decode(data) }
func decodeLLVM(data []byte) (*module.Module, error) { return bc.Decode(data) }

// decodeAndEditLLVM adds a declaration to the module, so that each encoding plans a new layout. It removes the LTO
// summary, which the peer does not compute.
func decodeAndEditLLVM(data []byte) (*module.Module, error) {
	m, err := bc.Decode(data)
	if err == nil {
		m.LTO = module.LTO{}
		m.NewFunction("bench.added", m.FuncType(m.VoidType()))
	}
	return m, err
}

func encodeLLVM(m *module.Module) error {
	_, err := bc.Encode(m)
	return err
}

func readRecords(data []byte) (func() error, error) {
	return func() error {
		r := records.NewReader(data)
		for r.Next() {
		}
		return r.Err()
	}, nil
}

// writeRecords, like the peer, writes from a compact decoded copy into memory that it reuses.
func writeRecords(data []byte) (func() error, error) {
	type bufferedEntry struct {
		abbrev, code uint32
		count        int            // of operands
		other        *records.Entry // unless it is a record without a blob
	}
	var steps []bufferedEntry
	var ops []uint64
	r := records.NewReader(data)
	for e := r.Entry(); r.Next(); {
		if e.Kind == records.Record && e.Blob == nil {
			steps, ops = append(steps, bufferedEntry{e.Abbrev, e.Code, len(e.Ops), nil}), append(ops, e.Ops...)
		} else {
			steps = append(steps, bufferedEntry{other: new(e.Clone())})
		}
	}
	w := records.NewWriter(r.Header())
	return func() error {
		w.Reset(r.Header())
		rest := ops
		for _, s := range steps {
			if s.other != nil {
				w.WriteEntry(s.other)
				continue
			}
			w.Record(s.abbrev, s.code, rest[:s.count])
			rest = rest[s.count:]
		}
		_, err := w.Bytes()
		return err
	}, r.Err()
}

// measureLibrary measures the work that prepare returns beside a mode of the peer.
func measureLibrary(mode string, prepare func(data []byte) (func() error, error)) func(*bench, *input) (measurement, error) {
	return func(b *bench, in *input) (m measurement, err error) {
		m.llvmTime, err = b.measurePeer(mode, in)
		if err != nil {
			return m, err
		}
		work, err := prepare(in.data)
		if err != nil {
			return m, err
		}
		m.allCores, _, err = b.measureWork(runtime.NumCPU(), work)
		if err == nil {
			m.oneCore, m.allocations, err = b.measureWork(1, work)
		}
		return m, err
	}
}

type decoder func([]byte) (*module.Module, error)

// measureOnModule measures the function use on a decoded module.
func measureOnModule(mode string, decode decoder, use func(*module.Module) error) func(*bench, *input) (measurement, error) {
	return measureLibrary(mode, func(data []byte) (func() error, error) {
		m, err := decode(data)
		return func() error { return use(m) }, err
	})
}

// measureDecoder measures a decoder, and the heap that its module keeps for each
// instruction, less the bytes of initializers and those after the module.
func measureDecoder(mode string, decode decoder) func(*bench, *input) (measurement, error) {
	timed := measureLibrary(mode, func(data []byte) (func() error, error) {
		return func() error {
			_, err := decode(data)
			return err
		}, nil
	})
	return func(b *bench, in *input) (measurement, error) {
		result, err := timed(b, in)
		if err != nil {
			return result, err
		}
		before := measureLiveHeap()
		m, err := decode(in.data)
		if err != nil {
			return result, err
		}
		retained := measureLiveHeap() - before - float64(len(m.Trailing))
		for c := range m.Constants() {
			retained -= float64(len(c.Data()))
		}
		instructions := 0
		for f := range m.Functions() {
			for range f.Insts() {
				instructions++
			}
		}
		if instructions > 0 {
			result.heapPerInstruction = retained / float64(instructions)
		}
		return result, nil
	}
}

func measureLiveHeap() float64 {
	runtime.GC()
	runtime.GC() // the first only moves the contents of each sync.Pool to its victim cache
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// newCommandRow compares a command line of ours with one of LLVM's.
func newCommandRow(name, ours, llvmCommand string, target float64, inputKinds kind) row {
	return row{name, removeFileArguments(llvmCommand), target, inputKinds, func(b *bench, in *input) (measurement, error) {
		return b.measureCommands(b.expandArguments(ours, in.path), b.expandArguments(llvmCommand, in.path))
	}}
}

// measureArchive strips an archive of 1,000 copies of the input, or as many as fit in 32 MiB. LLVM's time is that of opt
// on one copy, times their number, plus that of llvm-ar.
func measureArchive(b *bench, in *input) (measurement, error) {
	memberCount, archive := min(max(32<<20/len(in.data), 1), 1000), filepath.Join(b.dir, "in.a")
	members := slices.Repeat([]string{in.path}, memberCount)
	defer os.Remove(archive)
	start := time.Now()
	if _, err := runProgram(exec.Command("llvm-ar-22", append([]string{"qcs", archive}, members...)...)); err != nil {
		return measurement{}, peerError{err}
	}
	archiveTime := time.Since(start)
	ours := []string{"opt", "-p", "strip-debug", archive, "-o", filepath.Join(b.dir, "out.a")}
	m, err := b.measureCommands(ours, b.expandArguments("opt-22 -strip-debug IN -o OUT", in.path))
	m.llvmTime = m.llvmTime*time.Duration(memberCount) + archiveTime
	return m, err
}

// measurePexeConversion compares converting a pexe to LLVM IR with LLVM reading and writing the result.
func measurePexeConversion(b *bench, in *input) (measurement, error) {
	path, err := b.commandPath()
	if err != nil {
		return measurement{}, err
	}
	thawed := in.path + ".bc"
	if _, err := runProgram(exec.Command(path, "convert", in.path, "-o", thawed)); err != nil {
		return measurement{}, err
	}
	return b.measureCommands(b.expandArguments("convert IN -o OUT", in.path), b.expandArguments("opt-22 -disable-verify IN -o OUT", thawed))
}

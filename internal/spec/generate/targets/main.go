// Targets writes the table of package targets from the Intrinsics.td of consecutive releases of LLVM.
//
// Usage:
//
//	go run ./internal/spec/generate/targets internal/spec/targets/intrinsics.zip MAJOR,TBLGEN,INCLUDE...
//
// The arguments are those of command generate/intrinsics, for every release from 5 on, in order.
package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// directXPrefix is the one target whose intrinsics command generate/intrinsics writes, with their attributes.
const directXPrefix = "dx"

type reference struct {
	Def string `json:"def"`
}

// A record has the fields of an intrinsic, a type and a property in the output of llvm-tblgen --dump-json.
type record struct {
	Superclasses []string `json:"!superclasses"`

	LLVMName, TargetPrefix                  string
	RetTypes, ParamTypes, IntrProperties    []reference
	VT, ElTy                                reference
	Number, OverloadIndex, AddrSpace, ArgNo int
	Sig                                     []int
}

func (r *record) isA(class string) bool { return slices.Contains(r.Superclasses, class) }

type release map[string]*record

// formatType returns a targets.Type.
func (records release) formatType(t reference) string {
	r := records[t.Def]
	valueType := strings.Replace(r.VT.Def, "iPTRAny", "pAny", 1)
	pointee := ""
	if records[r.ElTy.Def] != nil {
		pointee = "*" + records.formatType(r.ElTy)
	}
	index := strconv.Itoa(r.Number + r.OverloadIndex)
	switch {
	case valueType == "iPTR" && len(r.Sig) == 2: // since LLVM 17, only the encoding has the address space
		return fmt.Sprint("p", r.Sig[1])
	case valueType == "iPTR":
		return fmt.Sprint("p", r.AddrSpace, pointee)
	case valueType == "pAny":
		return valueType + strings.TrimSuffix(pointee, "*i8")
	case r.isA("LLVMPointerTo"):
		return "p0*MatchType:" + index
	case r.isA("LLVMPointerToElt"):
		return "p0*VectorElementType:" + index
	case r.isA("LLVMAnyPointerToElt"):
		return "pAny*VectorElementType:" + index
	case valueType == "OtherVT" && len(r.Superclasses) > 1:
		return strings.TrimPrefix(r.Superclasses[len(r.Superclasses)-1], "LLVM") + ":" + index
	}
	return valueType
}

// formatSignature returns the last two fields of a line.
func (records release) formatSignature(intrinsic *record) string {
	var results, params []string
	for _, t := range intrinsic.RetTypes {
		results = append(results, records.formatType(t))
	}
	for _, t := range intrinsic.ParamTypes {
		params = append(params, records.formatType(t))
	}
	for _, property := range intrinsic.IntrProperties {
		if r := records[property.Def]; r.isA("ImmArg") {
			k := r.ArgNo
			if records["IntrNoSync"] != nil { // ArgNo counts from the result since the same release
				k--
			}
			if k < len(params) {
				params[k] = strings.TrimSuffix(params[k], "!") + "!"
			}
		}
	}
	return strings.Join(results, " ") + "\t" + strings.Join(params, " ")
}

// extractSignatures returns the signatures of one release by name.
func extractSignatures(tblgen, includeDirectory string) (map[string]string, error) {
	command := exec.Command(tblgen, "--dump-json", "-I", includeDirectory, filepath.Join(includeDirectory, "llvm/IR/Intrinsics.td"))
	command.Stderr = os.Stderr
	dump, err := command.Output()
	if err != nil {
		return nil, err
	}
	// Other records have fields of the same names and other types, and the header is no record.
	var values map[string]lenientRecord
	if err := json.Unmarshal(dump, &values); err != nil {
		return nil, err
	}
	records := release{}
	for name, value := range values {
		records[name] = value.record
	}
	signatures := map[string]string{}
	for name, r := range records {
		if r != nil && r.isA("Intrinsic") && r.TargetPrefix != "" && r.TargetPrefix != directXPrefix {
			name = cmp.Or(r.LLVMName, "llvm."+strings.ReplaceAll(strings.TrimPrefix(name, "int_"), "_", "."))
			signatures[name] = records.formatSignature(r)
		}
	}
	return signatures, nil
}

// A lenientRecord keeps the fields that it can decode.
type lenientRecord struct{ record *record }

func (l *lenientRecord) UnmarshalJSON(data []byte) error {
	l.record = new(record)
	_ = jsonv1.Unmarshal(data, l.record) // it continues after a field of another type
	return nil
}

// A row is a signature, and the release since which an intrinsic has it.
type row struct{ signature, since string }

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: targets OUTPUT MAJOR,TBLGEN,INCLUDE...")
	}
	lines, current := map[string][]string{}, map[string]row{}
	finishRow := func(name, until string) {
		target := strings.Split(name, ".")[1]
		lines[target] = append(lines[target], fmt.Sprintf("%s\t%02s\t%s\t%s", name, current[name].since, until, current[name].signature))
		delete(current, name)
	}
	for _, argument := range os.Args[2:] {
		parts := strings.Split(argument, ",")
		if len(parts) != 3 {
			log.Fatalf("invalid argument %q: expected MAJOR,TBLGEN,INCLUDE", argument)
		}
		signatures, err := extractSignatures(parts[1], parts[2])
		if err != nil {
			log.Fatalf("LLVM %s: %v", parts[0], err)
		}
		for name, r := range current {
			if signatures[name] != r.signature {
				finishRow(name, parts[0])
			}
		}
		for name, signature := range signatures {
			current[name] = cmp.Or(current[name], row{signature, parts[0]})
		}
	}
	for name := range current {
		finishRow(name, "0")
	}
	if err := writeArchive(os.Args[1], lines); err != nil {
		log.Fatal(err)
	}
}

func writeArchive(path string, lines map[string][]string) error {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, target := range slices.Sorted(maps.Keys(lines)) {
		file, err := archive.Create(target)
		if err != nil {
			return err
		}
		slices.Sort(lines[target])
		if _, err := io.WriteString(file, strings.Join(lines[target], "\n")); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o666)
}

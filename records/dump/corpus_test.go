package dump_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records/dump"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func dumpJSON(t *testing.T, file []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	for _, s := range must(container.Find(file)) {
		if err := dump.JSON(&out, s); err != nil {
			t.Fatal(err)
		}
	}
	return out.Bytes()
}

// buildListing makes the manifest's record listing of a dump. It copies the numbers
// as text, since decoding the whole corpus with encoding/json takes many minutes.
func buildListing(t *testing.T, text []byte) (out []byte) {
	t.Helper()
	inBlockInfo := false
	for line := range bytes.Lines(text) {
		if !json.Valid(line) {
			t.Fatalf("not JSON: %s", line)
		}
		between := func(start, end string) []byte {
			_, rest, _ := bytes.Cut(line, []byte(start))
			value, _, _ := bytes.Cut(rest, []byte(end))
			return value
		}
		switch kind := string(between(`"kind":"`, `"`)); {
		case inBlockInfo:
			inBlockInfo = kind != "end"
		case kind == "enter" && string(between(`"block":`, ",")) == "0":
			inBlockInfo = true
		case kind == "enter":
			out = fmt.Appendf(out, "{%s\n", between(`"block":`, ","))
		case kind == "end":
			out = append(out, "}\n"...)
		case kind == "record":
			out = append(out, between(`"code":`, ",")...)
			if ops := between(`"ops":[`, "]"); len(ops) > 0 {
				out = append(append(out, ' '), bytes.ReplaceAll(bytes.ReplaceAll(ops, []byte(`"`), nil), []byte(","), []byte(" "))...)
			}
			for _, c := range must(hex.AppendDecode(nil, between(`"blob":"`, `"`))) {
				out = strconv.AppendUint(append(out, ' '), uint64(c), 10)
			}
			out = append(out, '\n')
		}
	}
	return out
}

// checkRoundTrip assembles the dump of a file or, for a container, of each of its streams.
func checkRoundTrip(t *testing.T, data, text []byte) {
	t.Helper()
	streams := must(container.Find(data))
	if len(streams[0].In) > 0 {
		for _, s := range streams {
			checkRoundTrip(t, s.Data, dumpJSON(t, s.Data))
		}
		return
	}
	if got, err := dump.Assemble(text); err != nil || !bytes.Equal(got, data) {
		t.Errorf("assembling the dump gives other bytes, or the error %v", err)
	}
	if got, err := dump.Assemble(removeDigests(text)); err != nil || !bytes.Equal(got, data) {
		t.Errorf("assembling the dump as version 1 gives other bytes, or the error %v", err)
	}
	if bytes.Contains(text, []byte(`,"verbatim":`)) {
		t.Error("the offsets in the file are not those that llvm.Writer works out")
	}
}

func TestManifest(t *testing.T) {
	for _, row := range testenv.Manifest(t) {
		data := testenv.ReadFile(t, row.Path)
		if len(data) > 200_000 && !testenv.Exhaustive() {
			continue
		}
		t.Run(row.Name, func(t *testing.T) {
			streams := must(container.Find(data))
			if len(streams) != row.Streams {
				t.Errorf("%d streams, expected %d", len(streams), row.Streams)
			}
			text := dumpJSON(t, data)
			if sum := sha256.Sum256(buildListing(t, text)); hex.EncodeToString(sum[:8]) != row.Listing {
				t.Errorf("the listing's hash is %x, expected %s", sum[:8], row.Listing)
			}
			checkRoundTrip(t, data, text)
			for _, s := range streams {
				if err := dump.Text(io.Discard, s.Data); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestDebian(t *testing.T) {
	peer := testenv.Peer(t)
	paths := slices.DeleteFunc(testenv.Debian(t), func(path string) bool {
		return !testenv.Exhaustive() && len(testenv.ReadFile(t, path)) > 200_000
	})
	for _, path := range testenv.Sample(paths, 40) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := testenv.ReadFile(t, path)
			text := dumpJSON(t, data)
			if !bytes.Equal(buildListing(t, text), testenv.Run(t, nil, peer, "list", path)) {
				t.Error("the listing differs from LLVM's")
			}
			checkRoundTrip(t, data, text)
		})
	}
}

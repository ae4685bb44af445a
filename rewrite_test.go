package bitcode_test

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
	"github.com/bitcode/bitcode/module"
)

func TestRewriteArchive(t *testing.T) {
	const memberCount = 40
	var members []string
	for i := range memberCount {
		members = append(members, strconv.Itoa(i)+".o/", string(testenv.Fixture(t, "llvm/flags.bc")))
	}
	rewrite := func(archive []byte, edit func(*module.Module) error, options ...bitcode.Option) []byte {
		t.Helper()
		file, err := bitcode.Parse(archive, bitcode.WithWorkers(4))
		if err != nil {
			t.Fatal(err)
		}
		data, err := file.Rewrite(edit, options...)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	// By default an edit may keep state, since the modules come one at a time and in order.
	editCount := 0
	numbered := rewrite(teststream.Archive(members...), func(m *module.Module) error {
		m.Triple = "triple" + strconv.Itoa(editCount)
		editCount++
		return nil
	})
	addSuffix := func(m *module.Module) error {
		m.Triple += "-suffix"
		return nil
	}
	concurrent := rewrite(numbered, addSuffix, bitcode.WithConcurrentEdits())
	if !bytes.Equal(concurrent, rewrite(numbered, addSuffix, bitcode.WithWorkers(1))) {
		t.Error("the result depends on the number of workers")
	}
	file, err := bitcode.Parse(concurrent)
	if err != nil {
		t.Fatal(err)
	}
	for i := range memberCount {
		if m, err := file.Module(i); err != nil || m.Triple != fmt.Sprintf("triple%d-suffix", i) {
			t.Fatalf("module %d has not had both edits: %v", i, err)
		}
	}
}

func TestOnlyOpenReadsThinArchive(t *testing.T) {
	member := testenv.TempFile(t, "a.o", testenv.Fixture(t, "llvm/flags.bc"))
	names := member + "/\n"
	if len(names)%2 != 0 {
		names += "\n"
	}
	archive := fmt.Appendf(nil, "!<thin>\n%-48s%-10d`\n%s%-48s%-10d`\n", "//", len(names), names, "/0", 0)
	if _, err := bitcode.Load(testenv.TempFile(t, "thin.a", archive)); err != nil {
		t.Error(err)
	}
	if _, err := bitcode.Parse(archive); !errors.Is(err, container.ErrNoStream) {
		t.Errorf("got %v from Parse, expected ErrNoStream", err)
	}
}

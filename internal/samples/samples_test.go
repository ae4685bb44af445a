package samples

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/records"
)

var out = flag.String("write", "", "write each module to `directory`/SET/NAME.bc")

func TestSetsHoldBareModules(t *testing.T) {
	for _, set := range All() {
		t.Run(set.Name, func(t *testing.T) {
			seen := map[string]bool{}
			set.Run(t, func(t *testing.T, s Sample) {
				if !strings.HasPrefix(string(s.Data), records.MagicLLVM) || seen[s.Name] {
					t.Errorf("%s is no bare stream, or its name is taken", s.Name)
				}
				if set.Name != Manifest.Name && s.Version < 14 {
					t.Errorf("%s has version %d", s.Name, s.Version)
				}
				seen[s.Name] = true
				if *out != "" {
					write(t, filepath.Join(*out, set.Name, s.Name+".bc"), s.Data)
				}
			})
		})
	}
}

func write(t *testing.T, path string, data []byte) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

package reduce_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/passes/reduce"
)

// waitUntil polls condition, and reports whether it became true within 10 seconds.
func waitUntil(condition func() bool) bool {
	deadline := time.Now().Add(10 * time.Second)
	for !condition() && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	return condition()
}

func TestProgramKillsDescendants(t *testing.T) {
	m, err := pexe.Decode(testenv.Fixture(t, "pexe/hello.pexe"))
	if err != nil {
		t.Fatal(err)
	}
	// timeout starts a process group, and setsid a session.
	for _, launcher := range []string{"env", "timeout 30", "setsid"} {
		for _, isCanceled := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, canceled %t", launcher, isCanceled), func(t *testing.T) {
				testenv.Tool(t, strings.Fields(launcher)[0])
				pidPath := filepath.Join(t.TempDir(), "pid")
				readPID := func() string {
					data, _ := os.ReadFile(pidPath)
					return strings.TrimSpace(string(data))
				}
				script := launcher + ` sh -c 'echo $$ >"$0"; exec sleep 30' "$0" & until test -s "$0"; do sleep 0.01; done`
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if isCanceled {
					script += "; wait"
					go func() {
						waitUntil(func() bool { return readPID() != "" })
						cancel()
					}()
				}
				accepted, err := reduce.Program("sh", "-c", script, pidPath)(ctx, reduce.Candidate{Module: m})
				if err != nil || accepted == isCanceled {
					t.Fatalf("accepted is %t, error is %v", accepted, err)
				}
				hasExited := func() bool {
					stat, err := os.ReadFile("/proc/" + readPID() + "/stat")
					return err != nil || strings.Contains(string(stat), ") Z ")
				}
				if !waitUntil(hasExited) {
					t.Errorf("process %s is still running", readPID())
				}
			})
		}
	}
}

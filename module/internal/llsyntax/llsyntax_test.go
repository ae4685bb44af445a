package llsyntax

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachByteAtEachPosition(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	for c := range 256 {
		raw := string([]byte{byte(c)})
		escaped := raw
		if c == '\\' {
			escaped = `\\`
		} else if c < ' ' || c > '~' || c == '"' {
			escaped = fmt.Sprintf(`\%02X`, c)
		}
		for at := range 19 {
			name, expected := letters[:at]+raw+letters[at:18], letters[:at]+escaped+letters[at:18]
			if !strings.Contains(letters+strings.ToUpper(letters)+"-._", raw) && (c < '0' || c > '9' || at == 0) {
				expected = `"` + expected + `"`
			}
			if got := string(AppendName(nil, name)); got != expected {
				t.Errorf("got %s, expected %s", got, expected)
			}
		}
	}
}

package escape

import "testing"

func TestString(t *testing.T) {
	for in, expected := range map[string]string{
		`C:\dir "größe"`: `C:\dir "größe"`,
		"a\x1b[2J\r\nb":  `a\x1b[2J\r\nb`,
		"\xff\x7f\u009b": `\xff\x7f\u009b`,
		"abc\u202e":      `abc\u202e`,
	} {
		if got := String(in); got != expected {
			t.Errorf("String(%q) = %s, expected %s", in, got, expected)
		}
	}
}

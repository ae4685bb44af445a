package ll_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module/ll"
)

// llvm-dis prints the same line for our bitcode as for that of llvm-as.
func TestParseNormalizesAsLLVMDoes(t *testing.T) {
	const immediateCall = "declare void @llvm.f(i32 immarg)\ndefine void @f() {\n call void @llvm.f(i32 %s)\n ret void\n}"
	for text, expected := range map[string]string{
		strings.Replace(immediateCall, "%s", "add (i32 2, i32 sub (i32 1, i32 -2))", 1): "call void @llvm.f(i32 5)",
		strings.Replace(immediateCall, "%s", "ptrtoint (ptr null to i32)", 1):           "call void @llvm.f(i32 0)",

		"@a = global i8 0, section \"__DATA, __objc_catlist, regular\"": `section "__DATA,__objc_catlist,regular"`,
		"@a = global i8 0, section \"__DATA, other\"":                   `section "__DATA, other"`,
		"@a = external global ptr align 16":                             "attributes #0 = { align=16 }",
		"declare void @f() #0\nattributes #0 = { align=16 cold }":       "attributes #0 = { cold }",

		"define void @f() {\n ret void\n}\n^0 = module: (path: \"a\", hash: (0, 0, 0, 0, 0))": "define void @f()",
	} {
		ours := testmodule.Encode(t, parseText(t, text, ll.WithVersion(22), ll.WithVerifier()))
		theirs := testenv.Run(t, []byte(text), testenv.LLVMTool(t, "llvm-as", 22))
		for writer, data := range map[string][]byte{"ll.Parse": ours, "llvm-as": theirs} {
			if got := testenv.Run(t, data, testenv.LLVMTool(t, "llvm-dis", 22)); !bytes.Contains(got, []byte(expected)) {
				t.Errorf("%q by %s: expected %q in:\n%s", text, writer, expected, got)
			}
		}
	}
}

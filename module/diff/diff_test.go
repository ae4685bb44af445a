package diff

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const original = `%struct.S = type { i32 }
@.str = private constant [2 x i8] c"a\00"
@.str.1 = private constant [2 x i8] c"b\00"

define i32 @f(i32 %0, i32 %1) #0 {
  %3 = add i32 %0, %1, !dbg !1
  %4 = mul i32 %3, %3, !dbg !2
  br label %5

5:                ; preds = %2
  call void @g(ptr @.str, ptr byval(%struct.S) @.str.1) #1
  ret i32 %4
}

declare void @g(ptr, ptr)

attributes #0 = { nounwind }
attributes #1 = { cold }

!0 = distinct !DISubprogram(name: "f; %3", line: 1)
!1 = !DILocation(line: 2, scope: !0)
!2 = !DILocation(line: 3, scope: !0)
`

func TestChangedLines(t *testing.T) {
	for name, c := range map[string]struct{ replacements, expected []string }{
		"renumbered": {replacements: []string{
			`"f; %3"`, `"f; %3"`, "%3", "%13", "%5", "%15", "\n5: ", "\n15:", "#0", "#1", "#1", "#0", "!0", "!2", "!2", "!0",
			"@.str.1", "@.str", "@.str", "@.str.7", "struct.S", "struct.S.4",
		}},
		"opcode":           {[]string{"add", "sub"}, []string{"-  %3 = add i32 %0, %1, !dbg !1", "+  %3 = sub i32 %0, %1, !dbg !1"}},
		"swapped operands": {[]string{"%0, %1,", "%1, %0,"}, []string{"-  %3 = add i32 %0, %1, !dbg !1", "+  %3 = add i32 %1, %0, !dbg !1"}},
		"other operand":    {[]string{"ret i32 %4", "ret i32 %3"}, []string{"-  ret i32 %4", "+  ret i32 %3"}},
		"inserted":         {[]string{"  %4 = mul", "  %4 = alloca i8\n  %9 = mul", "%4", "%9"}, []string{"+  %4 = alloca i8"}},
		"attribute":        {[]string{"cold", "hot"}, []string{"-attributes #1 = { cold }", "+attributes #1 = { hot }"}},
		"other group":      {[]string{") #1", ") #0"}, []string{"-  call void @g(ptr @.str, ptr byval(%struct.S) @.str.1) #1", "+  call void @g(ptr @.str, ptr byval(%struct.S) @.str.1) #0"}},
		"string literal":   {[]string{`c"b`, `c"c`}, []string{`-@.str.1 = private constant [2 x i8] c"b\00"`, `+@.str.1 = private constant [2 x i8] c"c\00"`}},
		"renamed type":     {[]string{"struct.S", "struct.S2"}, []string{"-%struct.S = type { i32 }", "+%struct.S2 = type { i32 }"}},
		"shared node": {
			[]string{"f; %3", "f; %4"},
			[]string{`-!0 = distinct !DISubprogram(name: "f; %3", line: 1)`, `+!0 = distinct !DISubprogram(name: "f; %4", line: 1)`},
		},
		"renamed global": {[]string{"declare void @g", "declare void @h"}, []string{"-declare void @g(ptr, ptr)", "+declare void @h(ptr, ptr)"}},
	} {
		var text strings.Builder
		differ, err := Write(&text, &Listing{text: original}, &Listing{text: strings.NewReplacer(c.replacements...).Replace(original)})
		actual := regexp.MustCompile(`(?m)^[-+].*`).FindAllString(text.String(), -1)
		if diff := cmp.Diff(c.expected, actual); diff != "" || err != nil || differ != (c.expected != nil) {
			t.Errorf("%s: differ = %t, error %v (-expected +got):\n%s", name, differ, err, diff)
		}
	}
}

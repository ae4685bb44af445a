package spec

import (
	"regexp"
	"strings"
)

// A Target is the data layout of a family of target triples.
type Target struct {
	Triples string // a regular expression; the first row that matches applies
	Span
	// Layout is the specifications, separated by spaces. One that not every release has is followed by @since,
	// @since-until or @-until.
	Layout string
}

const (
	x86Spaces   = " p270:32:32@10 p271:32:32@10 p272:64:64@10"
	x86Layout   = x86Spaces + " i64:64 i128:128@18 f80:128 n8:16:32:64 S128"
	arm64Spaces = " p270:32:32@20 p271:32:32@20 p272:64:64@20"
	arm64Layout = " i64:64 i128:128 n32:64 S128 Fn32@19"
	darwin      = `-apple-(darwin|macos|ios|tvos)`
	elf         = `(-\w+)?-(linux|freebsd|netbsd|openbsd|fuchsia|none|elf)[\d.]*(-gnu|-musl|-android\d*|-elf)?$`
)

// Targets has the common targets.
var Targets = [...]Target{
	{`^x86_64` + darwin, Span{}, "e m:o" + x86Layout},
	{`^x86_64-\w+-windows(-msvc[\d.]*|-gnu)?$`, Span{}, "e m:w" + x86Layout},
	{`^x86_64` + elf, Span{}, "e m:e" + x86Layout},
	{`^i[3-6]86-\w+-windows-msvc`, Span{}, "e m:x p:32:32" + x86Spaces + " i64:64 i128:128@18 f80:32@-14 f80:128@14 n8:16:32 a:0:32 S32"},
	{`^i[3-6]86` + elf, Span{}, "e m:e p:32:32" + x86Spaces + " i128:128@18 f64:32:64 f80:32 n8:16:32 S128"},
	{`^(aarch64|arm64)` + darwin, Span{}, "e m:o" + arm64Spaces + arm64Layout},
	{`^aarch64-\w+-windows(-msvc[\d.]*|-gnu)?$`, Span{}, "e m:w" + arm64Spaces + " p:64:64 i32:32" + arm64Layout},
	{`^aarch64` + elf, Span{}, "e m:e" + arm64Spaces + " i8:8:32 i16:16:32" + arm64Layout},
	{`^(arm|thumb)(v[4-8][a-z0-9.]*)?(-\w+)?-(linux|none)-(gnu|musl|android)?eabi(hf)?$`, Span{}, "e m:e p:32:32 Fi8@9 i64:64 v128:64:128 a:0:32 n32 S64"},
	{`^riscv32` + elf, since(9), "e m:e p:32:32 i64:64 n32 S128"},
	{`^riscv64` + elf, since(9), "e m:e p:64:64 i64:64 i128:128 n64@-16 n32:64@16 S128"},
	{`^(powerpc|ppc)64le(-\w+)?-linux`, Span{}, "e m:e Fn32@17 i64:64 i128:128@20 n32:64 S128@13 v256:256:256@12 v512:512:512@12"},
	{`^wasm32(-unknown)?(-unknown|-wasi(p\d)?)?$`, since(7), "e m:e p:32:32 p10:8:8@14 p20:8:8@14 i64:64 i128:128@20 n32:64 S128 ni:1:10:20@13"},
	{`^nvptx64(-|$)`, since(7), "e p6:32:32@21 i64:64 i128:128 i256:256@22 v16:16 v32:32 n16:32:64"},
	{`^amdgcn(-|$)`, since(7), "e m:e@22 p:64:64 p1:64:64 p2:32:32 p3:32:32 p4:64:64 p5:32:32 p6:32:32 p7:160:256:256:32@17" +
		" p8:128:128@17-21 p8:128:128:128:48@21 p9:192:256:256:32@18 i64:64 v16:16 v24:32 v32:32 v48:64 v96:128 v192:256" +
		" v256:256 v512:512 v1024:1024 v2048:2048 n32:64 S32 A5 G1@12 ni:7@9-17 ni:7:8@17-18 ni:7:8:9@18"},
	{`^bpfel(-|$)`, Span{}, "e m:e p:64:64 i64:64 i128:128@11 n32:64 S128"},
}

// FindDataLayout returns the data layout that release v has for a triple, or "" if the table has none.
func FindDataLayout(triple string, v Version) string {
	for _, target := range Targets {
		if !target.In(v) || !regexp.MustCompile(target.Triples).MatchString(triple) {
			continue
		}
		var specifications []string
		for entry := range strings.FieldsSeq(target.Layout) {
			specification, releases, _ := strings.Cut(entry, "@")
			first, end, _ := strings.Cut(releases, "-")
			var span Span
			span.Since, _ = ParseVersion(first) // zero if it is empty
			span.Until, _ = ParseVersion(end)
			if span.In(v) {
				specifications = append(specifications, specification)
			}
		}
		return strings.Join(specifications, "-")
	}
	return ""
}

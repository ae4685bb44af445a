package symbolname

import (
	"strconv"
	"strings"
	"testing"
)

func TestDemangle(t *testing.T) {
	for name, expected := range map[string]string{
		"main":                                   "main",
		"_Z":                                     "_Z",
		"_ZN2ns1fEPKci":                          "ns::f(char const*, int)",
		"__Z1fi":                                 "f(int)",
		"_Z1fi.cold":                             "f(int) (.cold)",
		"_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
		"_RNvCs1234_7mycrate3foo":                "mycrate::foo",
	} {
		if actual := Demangle(name); actual != expected {
			t.Errorf("Demangle(%q) = %q, expected %q", name, actual, expected)
		}
	}
}

func TestExponentialNameStaysMangled(t *testing.T) {
	name := "_Z1f1a1pIS_S_E" // each parameter is p<previous, previous>
	for i := 1; i < 60; i++ {
		previous := "S" + strings.ToUpper(strconv.FormatInt(int64(i), 36)) + "_"
		name += "S0_I" + previous + previous + "E"
	}
	if actual := Demangle(name); actual != name {
		t.Errorf("the result has %d bytes, expected the mangled name", len(actual))
	}
}

func TestAppendDemangled(t *testing.T) {
	const text = `call @_Z1fi(@g, @"_ZN6a$u7e$17h0123456789abcdefE", @"_Z1fi x") @`
	const expected = `call @"f(int)"(@g, @"a~", @"_Z1fi x") @`
	if actual := string(new(Filter).AppendDemangled(nil, []byte(text))); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestMatch(t *testing.T) {
	for pattern, expected := range map[string]bool{
		"_ZN2ns1fEPKci": true, "ns::f": true, "ns::f(char const*, int)": true, "ns::*": true, "*": true, "_Z*1f*i": true,
		"f": false, "ns::": false, "*::g*": false, "": false, "ns::f*f": false,
	} {
		if actual := Match(pattern, "_ZN2ns1fEPKci"); actual != expected {
			t.Errorf("Match(%q) = %t, expected %t", pattern, actual, expected)
		}
	}
}

package fuzz

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/bitcode/bitcode/records"
)

// The results that a target returns to go-fuzz, which favours the inputs that are accepted.
const (
	rejected = 0
	accepted = 1
)

// assert panics with the formatted message unless ok is true.
func assert(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Errorf(format, args...))
	}
}

// check panics if err is not nil.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// isLimitError reports whether err is a LimitError. It panics on any other error.
func isLimitError(err error) bool {
	_, ok := errors.AsType[*records.LimitError](err)
	if !ok {
		check(err)
	}
	return ok
}

// checkInputError checks that the error for a bad input has a position within it, and can be shown on a terminal.
func checkInputError(err error, data []byte) int {
	located, ok := errors.AsType[*records.Error](err)
	assert(ok && located.Offset <= 8*uint64(len(data)), "the error has no position in the input: %w", err)
	assert(isPlainText(err.Error(), ""), "the error has a control character: %q", err)
	return rejected
}

// isPlainText reports whether text has no control characters but the given ones.
func isPlainText(text, allowed string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return unicode.IsControl(c) && !strings.ContainsRune(allowed, c) })
}

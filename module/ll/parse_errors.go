package ll

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/module"
)

// A SyntaxError is an error in assembly, with its position.
type SyntaxError struct {
	File         string // as given to [WithFileName]; may be empty
	Line, Column int    // from 1; the column counts bytes
	Source       string // the text of that line, as it is in the file
	Err          error  // usually "expected …, found …"
}

// Error returns "file:line:column: message".
func (e *SyntaxError) Error() string {
	message := fmt.Sprintf("%d:%d: %v", e.Line, e.Column, e.Err)
	if e.File == "" {
		return message
	}
	return e.File + ":" + message
}

func (e *SyntaxError) Unwrap() error { return e.Err }

// ErrRelease is wrapped by the error for text that is valid only in another release of LLVM than the one asked for.
var ErrRelease = errors.New("the text is for another release of LLVM")

// A releaseError is an error that matches [ErrRelease].
type releaseError struct{ error }

func (releaseError) Is(target error) bool { return target == ErrRelease }

// An abort is the panic that unwinds the recursive descent, as in go/parser. It never leaves this package.
type abort struct {
	offset  int
	err     error
	restart *choice // if not nil, the text must be parsed again with this choice of dialect
}

func (a *abort) Error() string { return a.err.Error() }

func failAt(offset int, format string, args ...any) {
	panic(&abort{offset: offset, err: fmt.Errorf(format, args...)})
}

func (l *lexer) failExpected(expected string) {
	failAt(l.start, "expected %s, found %s", expected, l.describe())
}

func (l *lexer) failExpectedMark(mark token) { l.failExpected(`"` + string(rune(mark)) + `"`) }

func failType(offset int, expected string, found *module.Type) {
	failAt(offset, "expected %s, found type %s", expected, found)
}

func failLimit(offset int, name string, limit int) {
	panic(&abort{offset: offset, err: limits.Exceeded(name, limit)})
}

// describe returns the current token for an error message, truncated and in printable ASCII.
func (l *lexer) describe() string {
	if l.getToken() == tokenEOF {
		return "the end of the file"
	}
	return quoteExcerpt(l.text())
}

func quoteExcerpt(text string) string {
	const maxLength = 60
	if len(text) > maxLength {
		text = text[:maxLength] + "..."
	}
	return strconv.QuoteToASCII(text)
}

// describeAt is describe for the token at offset.
func (l *lexer) describeAt(offset int) string {
	other := lexer{source: l.source}
	other.seek(offset)
	return other.describe()
}

// try runs parse, and returns the abort that ends it, if any.
func (p *parser) try(parse func()) (failure *abort) {
	defer func() {
		recovered := recover()
		if recovered == nil {
			return
		}
		var ok bool
		failure, ok = recovered.(*abort)
		if !ok {
			panic(recovered)
		}
		for p.lockDepth > 0 {
			p.unlock()
		}
		p.depth, p.attributeKey = 0, p.attributeKey[:0]
	}()
	parse()
	return nil
}

func newSyntaxError(file, source string, offset int, err error) *SyntaxError {
	lineStart := strings.LastIndexByte(source[:offset], '\n') + 1
	return &SyntaxError{
		File: file, Line: 1 + strings.Count(source[:lineStart], "\n"), Column: 1 + offset - lineStart,
		Source: strings.Clone(strings.TrimSuffix(source[lineStart:findLineEnd(source, offset)], "\r")), Err: err,
	}
}

// locateVerifyError returns the offset of what the verifier rejected, and reports whether it is known.
func (u *unit) locateVerifyError(e *module.VerifyError) (offset int, ok bool) {
	if e.Global == nil {
		return u.locateNode(e.Node)
	}
	offset = u.globalOffsets[e.Global.Value().Index()]
	inst := e.Inst
	if !inst.IsValid() && e.Block.IsValid() {
		inst = e.Block.First()
	}
	for i := range u.definitions {
		if d := &u.definitions[i]; inst.IsValid() && d.function == inst.Parent() {
			p := u.newParser()
			p.body.offsets = map[int]int{}
			if p.try(func() { p.parseBody(d) }) == nil {
				offset = p.body.offsets[inst.Index()]
			}
		}
	}
	return offset, true
}

// locateNode returns the offset of the definition of a numbered node, and reports whether there is one.
func (u *unit) locateNode(node module.Metadata) (offset int, ok bool) {
	p, ref := u.newParser(), u.storage.Ref(node.Value())
	_ = p.try(func() {
		for p.seek(0); p.getToken() != tokenEOF && ref != 0 && !ok; p.next() {
			offset, ok = p.start, p.getToken() == tokenMetadataID && p.findNumberedNode() == ref && p.peek() == '='
		}
	})
	return offset, ok
}

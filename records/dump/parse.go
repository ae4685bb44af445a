package dump

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
)

// A key is an object key that is significant in the lines after a header. Other keys are comments.
type key uint8

const (
	keyBlock key = iota
	keyWidth
	keyCode
	keyAbbrev
	keyKind
	keyOps
	keyBlob
	keyBytes
	keyLayout
	keyOffset
	keyOther
)

var keyNames = [...]string{"block", "width", "code", "abbrev", "kind", "ops", "blob", "bytes", "layout", "offset"}

// A line is one object of a dump. Its slices are reused.
type line struct {
	present     uint16
	kind        string // "" after the last line
	numbers     [keyAbbrev + 1]uint64
	ops         []uint64
	blob, bytes []byte
	layout      string
	offset      uint64
}

func (l *line) has(k key) bool { return l.present&(1<<k) != 0 }

// A parser reads a dump's objects, however they are spread over lines.
type parser struct {
	summarize Summarizer // may be nil

	text    []byte
	decoder *jsontext.Decoder
	base    int // the offset in text at which the decoder's input starts
	start   int // the offset in text of the current object
	line    line

	// checksOffsets compares the offset key of each entry with its position in the output, and hasMovedEntry is the
	// result. A version 1 dump has no digests, so this is the evidence of an edit.
	checksOffsets, hasMovedEntry bool
}

// seek restarts decoding at an offset in p.text.
func (p *parser) seek(offset int) {
	// line.setValue checks the significant keys for duplicates; the other keys are comments.
	p.decoder = jsontext.NewDecoder(bytes.NewBuffer(p.text[offset:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p.base = offset
}

// getOffset returns the offset in p.text after the last token.
func (p *parser) getOffset() int { return p.base + int(p.decoder.InputOffset()) }

// toUTF8 drops a byte order mark, and decodes the UTF-16 that PowerShell makes of redirected output.
func toUTF8(text []byte) []byte {
	var order binary.ByteOrder = binary.LittleEndian
	if bytes.HasPrefix(text, []byte("\xfe\xff")) {
		order = binary.BigEndian
	} else if !bytes.HasPrefix(text, []byte("\xff\xfe")) {
		return bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	units := make([]uint16, len(text)/2-1)
	for i := range units {
		units[i] = order.Uint16(text[2+2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// parseLine reads the next object into p.line.
func (p *parser) parseLine() error {
	p.line.present, p.line.kind = 0, ""
	rest := bytes.TrimLeft(p.text[p.getOffset():], " \t\r\n")
	if len(rest) == 0 {
		return nil
	}
	p.start = len(p.text) - len(rest)
	if token, err := p.decoder.ReadToken(); err != nil || token.Kind() != '{' {
		found, _, _ := bytes.Cut(rest, []byte("\n"))
		return fmt.Errorf("expected one JSON object a line, as 'dump --json' prints, found %.20q", bytes.TrimSpace(found))
	}
	for p.decoder.PeekKind() != '}' {
		name, err := p.readValue()
		if err == nil {
			name, err = unquote(name)
		}
		if err != nil {
			return err
		}
		k := keyBlock
		for k < keyOther && keyNames[k] != string(name) {
			k++
		}
		value, err := p.readValue()
		if err == nil && (k != keyOffset || p.checksOffsets) {
			err = p.line.setValue(k, value)
		}
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
	}
	if p.line.kind == "" {
		return newMissingKeyError(keyKind)
	}
	_, err := p.decoder.ReadToken()
	return err
}

// readValue returns the next JSON value or object key. An error omits the decoder's offset, which is relative to p.base.
func (p *parser) readValue() ([]byte, error) {
	value, err := p.decoder.ReadValue()
	if err == nil {
		return value, nil
	}
	return nil, fmt.Errorf("invalid JSON: %w", cmp.Or(errors.Unwrap(err), err))
}

// setValue stores the valid JSON value of key k.
func (l *line) setValue(k key, value []byte) (err error) {
	switch {
	case k == keyOther || value[0] == 'n': // jq gives null for an absent key
		return nil
	case k == keyOffset: // a comment, so a value of another type is ignored
		if offset, err := parseNumber(value); err == nil {
			l.offset, l.present = offset, l.present|1<<k
		}
		return nil
	case l.has(k):
		return errors.New("the key is repeated")
	}
	l.present |= 1 << k
	if k <= keyAbbrev {
		l.numbers[k], err = parseNumber(value)
		return err
	}
	if k == keyOps {
		return l.parseOperands(value)
	}
	s, err := unquote(value)
	switch {
	case err != nil:
	case k == keyKind && string(s) == "record":
		l.kind = "record" // avoids an allocation
	case k == keyKind:
		l.kind = string(s)
	case k == keyLayout:
		l.layout = string(s)
	case k == keyBlob:
		l.blob, err = hex.AppendDecode([]byte{}, s)
	case k == keyBytes:
		l.bytes, err = hex.AppendDecode(nil, s)
	}
	return err
}

// parseOperands splits a valid JSON list at its commas, which is faster than decoding a token for each element.
func (l *line) parseOperands(list []byte) error {
	if list[0] != '[' {
		return fmt.Errorf("expected a list of integers, found %.20q", list)
	}
	l.ops = l.ops[:0]
	for rest := bytes.TrimSpace(list[1 : len(list)-1]); len(rest) > 0; {
		var element []byte
		element, rest, _ = bytes.Cut(rest, []byte(","))
		v, err := parseOperand(bytes.TrimSpace(element))
		if err != nil {
			return fmt.Errorf("operand %d: %w", len(l.ops), err)
		}
		l.ops = append(l.ops, v)
	}
	return nil
}

// parseOperand parses a number, or a string of decimal digits.
func parseOperand(value []byte) (uint64, error) {
	if value[0] != '"' {
		return parseNumber(value)
	}
	digits, unquoteErr := jsontext.AppendUnquote(nil, value)
	v, err := parseNumber(digits)
	if err != nil || unquoteErr != nil {
		return 0, fmt.Errorf("the string %.40q is not an unsigned 64-bit decimal integer", digits)
	}
	return v, nil
}

func parseNumber(value []byte) (uint64, error) {
	v, err := strconv.ParseUint(string(value), 10, 64)
	switch {
	case err == nil:
		return v, nil
	case jsontext.Value(value).Kind() != '0':
		return 0, fmt.Errorf("expected an integer, found %.20q", value)
	case bytes.ContainsAny(value, ".eE"):
		return 0, fmt.Errorf("%s is written as a float, which may have lost bits: write the exact integer", value)
	}
	return 0, fmt.Errorf("%s is not an unsigned 64-bit integer", value)
}

func unquote(value []byte) ([]byte, error) {
	switch {
	case value[0] != '"':
		return nil, fmt.Errorf("expected a string, found %.20q", value)
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	}
	return jsontext.AppendUnquote(nil, value)
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/internal/escape"
)

func addJSONFlag(cmd *cobra.Command, each string) *bool {
	return cmd.Flags().Bool("json", false, "print one JSON object per line, for each "+each)
}

// A jsonText is a string from a file. JSON cannot hold bytes that are not UTF-8,
// so a string that has some is escaped as in text output.
type jsonText string

func (t jsonText) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return []byte(t), nil
	}
	return []byte(escape.String(string(t))), nil
}

// printJSON prints a value on one line.
func (a *app) printJSON(v any) error {
	var line bytes.Buffer
	e := json.NewEncoder(&line)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		return err
	}
	// JSON itself escapes only the control characters below U+0020.
	safe := make([]byte, 0, line.Len())
	for _, r := range line.String() {
		if r <= '~' || strconv.IsPrint(r) {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	_, err := a.stdout.Write(safe)
	return err
}

// A streamLocation identifies the stream that a JSON object describes.
type streamLocation struct {
	File   jsonText `json:"file"`
	Stream int      `json:"stream"`
	Part   jsonText `json:"part,omitempty"`
}

func (in *input) getLocation(stream int) streamLocation {
	return streamLocation{jsonText(in.path), stream, jsonText(in.Streams[stream].Where())}
}

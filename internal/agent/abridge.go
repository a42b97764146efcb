package agent

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// abridge rebuilds a document from its two ends, after its middle was dropped.
// An object keeps the members at both ends, because claude puts "is_error" before
// its answer and "type" after it. An array keeps its last object. The result is
// valid JSON only if both ends were.
func abridge(head, tail []byte) value {
	if head[0] == '[' {
		element, ok := bytes.CutSuffix(tail, []byte("]"))
		if !ok {
			return nil
		}
		return slices.Concat([]byte("[{"), lastMembers(element), []byte("]"))
	}
	front, ok := firstMembers(head)
	back := lastMembers(tail)
	if !ok || back == nil {
		return nil
	}
	if len(bytes.TrimRight(front, space)) > 1 && len(bytes.TrimLeft(back, space)) > 1 {
		front = append(front, ',')
	}
	return append(front, back...)
}

// firstMembers returns the start of an object. It closes every nested object and
// array that was cut short, but leaves the outer object open.
func firstMembers(head []byte) (front []byte, ok bool) {
	head = bytes.TrimRight(head, "0123456789+-.eE") // A number that was cut short would be read as another.
	// gjson cannot say how deep it is where a document breaks off, so this takes a decoder.
	dec := jsontext.NewDecoder(bytes.NewBuffer(head),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var err error
	for err == nil {
		if _, err = dec.ReadToken(); dec.StackDepth() == 0 {
			return nil, false
		}
	}
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, false
	}
	front, rest := slices.Clone(head[:dec.InputOffset()]), head[dec.InputOffset():]
	if kind, tokens := dec.StackIndex(dec.StackDepth()); kind == '{' && tokens%2 == 1 {
		// The cut went through a member's value. If that was an error message,
		// its first words still tell the cause, so they are kept.
		_, words, _ := bytes.Cut(rest, []byte(`"`))
		front, _ = jsontext.AppendQuote(append(front, ':'), words[:min(len(words), messageLimit)])
	}
	for depth := dec.StackDepth(); depth > 1; depth-- {
		closer := byte(']')
		if kind, _ := dec.StackIndex(depth); kind == '{' {
			closer = '}'
		}
		front = append(front, closer)
	}
	return front, true
}

// lastMembers returns the members that lie wholly within the end of an object,
// and the closing brace. It reads backwards, because the cut may have gone
// through a string, and only the end is known to be outside one.
func lastMembers(tail []byte) []byte {
	if !bytes.HasSuffix(tail, []byte("}")) {
		return nil
	}
	start := len(tail) - 1
	depth := 1
	quoted := false
	for i := len(tail) - 2; i >= 0 && depth > 0; i-- {
		switch c := tail[i]; {
		case c == '"':
			if backslashes := i - len(bytes.TrimRight(tail[:i], `\`)); backslashes%2 == 0 {
				quoted = !quoted
			}
		case quoted:
		case closes(c):
			depth++
		case opens(c):
			depth--
			if depth == 0 {
				start = i + 1
			}
		case c == ',' && depth == 1:
			start = i + 1
		}
	}
	return tail[start:]
}

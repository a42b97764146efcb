package agent

import (
	"bytes"
	"slices"
)

// blockSize is how much of a stream's end is always kept. If a line begins
// before that, the same amount of the line's start is kept too.
const blockSize = 1 << 20

// startSize is how much of a stream's start is kept. That is where an agent
// names its conversation.
const startSize = 64 << 10

const space = " \t\r\n"

// A window keeps the end of a stream, because every agent says there how its run
// ended. Nothing is parsed until the stream is over, so any output costs only
// one copy. Blocks end at fixed offsets in the stream. What is kept therefore
// does not depend on how the stream was cut into writes.
type window struct {
	size         int
	older, newer []byte // the last full block, and the one being filled
	head         []byte // the start of the line that runs into older
	gap          bool   // bytes were dropped between head and older
	dropped      bool   // the stream's first block is gone
	first        byte   // once dropped is set, that block's firstByte
	start        []byte // once dropped is set, the start of that block
}

func (w *window) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(w.newer) == w.size {
			w.drop(w.older)
			w.older, w.newer = w.newer, w.older[:0]
		}
		if w.newer == nil {
			w.newer = make([]byte, 0, w.size)
		}
		n := min(len(rest), w.size-len(w.newer))
		w.newer = append(w.newer, rest[:n]...)
		rest = rest[n:]
	}
	return len(p), nil
}

// drop forgets a block, except for the start of its unfinished line.
func (w *window) drop(block []byte) {
	if !w.dropped && len(block) > 0 {
		w.dropped = true
		w.first = firstByte(block)
		w.start = slices.Clone(block[:min(len(block), startSize)])
	}
	if at := lastLine(block); at > 0 {
		block = block[at:]
		w.head = w.head[:0]
		w.gap = false
	}
	n := min(len(block), w.size-len(w.head))
	w.head = append(w.head, block[:n]...)
	w.gap = w.gap || n < len(block)
}

// lastLine returns the offset after the last newline, or 0. Go's forward search
// is much faster than its backward search, so the forward one is used to find
// the page that holds the newline.
func lastLine(text []byte) int {
	const page = 4096
	for end := len(text); end > 0; end -= page {
		if bytes.IndexByte(text[max(end-page, 0):end], '\n') >= 0 {
			return bytes.LastIndexByte(text[:end], '\n') + 1
		}
	}
	return 0
}

// firstByte returns the first byte that is not white space, or 0.
func firstByte(text []byte) byte {
	text = bytes.TrimLeft(text, space)
	if len(text) == 0 {
		return 0
	}
	return text[0]
}

func (w *window) kept() []byte { return slices.Concat(w.head, w.older, w.newer) }

func (w *window) hasProseAtEitherEnd() bool {
	text := bytes.TrimRight(w.kept(), space)
	if len(text) == 0 {
		return w.dropped
	}
	first := w.first
	if !w.dropped {
		first = firstByte(text)
	}
	return !opens(first) || !closes(text[len(text)-1])
}

func opens(c byte) bool  { return c == '{' || c == '[' }
func closes(c byte) bool { return c == '}' || c == ']' }

// droppedFirstLines yields the JSON lines at the start of a stream, if that start
// is no longer among what documentsLastFirst yields.
func (w *window) droppedFirstLines(yield func(value) bool) {
	for line := range bytes.Lines(w.start) {
		if opens(line[0]) && value(line).valid() && !yield(line) {
			return
		}
	}
}

// documentsLastFirst yields the JSON documents that begin at the left margin.
// A document is one line, or is indented between a line "{" and a line "}". JSON
// inside a string, inside another document or after other text does not count.
func (w *window) documentsLastFirst(yield func(value) bool) {
	text := w.kept()
	end := len(text) // where the document that was tried last begins
	for at := end; at > 0; {
		at = bytes.LastIndexByte(text[:at-1], '\n') + 1
		if !opens(text[at]) || at == 0 && w.gap {
			continue
		}
		doc := firstLine(text[at:end])
		if string(doc) == "{" {
			doc = throughClosingLine(text[at:end])
		}
		end = at
		if value(doc).valid() && !yield(doc) {
			return
		}
	}
	// What is left may be the end of a document that did not fit.
	var doc value
	switch rest := text[:end]; {
	case end == 0:
	case opens(rest[0]):
		doc = abridge(w.head, firstLine(rest[len(w.head):]))
	case rest[0] == ' ' && w.dropped:
		doc = abridge([]byte("{"), throughClosingLine(rest[len(w.head):]))
	}
	if doc.valid() {
		yield(doc)
	}
}

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return bytes.TrimRight(line, space)
}

// throughClosingLine returns text up to and including the first line that begins with "}".
func throughClosingLine(text []byte) []byte {
	at := bytes.Index(text, []byte("\n}")) + 1
	if at == 0 {
		return nil
	}
	return text[:at+len(firstLine(text[at:]))]
}

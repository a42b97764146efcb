// Package authorship follows who wrote each line of a file from one content to the
// next. Where two accounts of a change would give a line different owners, the
// line is the person's. The package reads no file, and imports only libraries.
package authorship

import (
	"bytes"
	"hash/fnv"
	"slices"
	"unicode"
)

// A Line stands for the text of a line, without its LF or CRLF. From the top, its
// bits are two flags, a digest of its words, and one of its exact text.
type Line uint64

const (
	// wordyBit is set if the line has a letter or a digit. Other lines, such as
	// an empty one or a brace, say nothing about where they came from.
	wordyBit Line = 1 << 63
	// closingBit is set if the line is empty, or only ends a block.
	closingBit Line = 1 << 62
	flagBits        = 2
	exactBits       = 20
)

// words is the same for two lines that differ only in white space.
func (l Line) words() Line { return l >> exactBits }

func (l Line) wordy() bool   { return l&wordyBit != 0 }
func (l Line) closing() bool { return l&closingBit != 0 }

// Digest returns what stands for one line of text.
func Digest(text []byte) Line {
	text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
	var room [128]byte
	words := room[:0]
	for word := range bytes.FieldsSeq(text) {
		words = append(words, word...)
	}
	wordSum := fnv.New64a()
	wordSum.Write(words)
	exactSum := fnv.New32a()
	exactSum.Write(text)
	line := Line(wordSum.Sum64())<<(exactBits+flagBits)>>flagBits | Line(exactSum.Sum32())&(1<<exactBits-1)
	if bytes.ContainsFunc(words, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		line |= wordyBit
	}
	switch string(bytes.Trim(words, ")]};,")) {
	case "", "end", "fi", "done", "esac":
		line |= closingBit
	}
	return line
}

// Split digests each line of a file. It reports false for content that Git
// would call binary.
func Split(content []byte) (lines []Line, isText bool) {
	const sniffed = 8000
	if bytes.IndexByte(content[:min(len(content), sniffed)], 0) >= 0 {
		return nil, false
	}
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		lines = append(lines, Digest(line))
	}
	return lines, true
}

// An Owner says who wrote a line. The caller numbers the agents.
type Owner uint32

// Person owns every line that is not known to be an agent's.
const Person Owner = 0

// A Text is a file's lines, and the owner of each.
type Text struct {
	Lines  []Line
	Owners []Owner
}

// Plain returns a text that is all the person's.
func Plain(lines []Line) Text { return Text{lines, make([]Owner, len(lines))} }

// AgentLines counts the lines that are not the person's.
func (t Text) AgentLines() (n int) {
	for _, owner := range t.Owners {
		if owner != Person {
			n++
		}
	}
	return n
}

// Reassign gives all the lines of one owner to another.
func (t Text) Reassign(from, to Owner) {
	for i, owner := range t.Owners {
		if owner == from {
			t.Owners[i] = to
		}
	}
}

// Keeps reports whether each line that an agent owns in earlier is still in t.
func (t Text) Keeps(earlier Text) bool {
	present := setOf(t.Lines)
	for i, line := range earlier.Lines {
		if earlier.Owners[i] != Person && !present[line] {
			return false
		}
	}
	return true
}

// Recall gives back to their agents the lines that have returned from source,
// such as a stash. A stretch of lines has returned only if it has a wordy line
// that was not in the file before.
func (t Text) Recall(source Text, before []Line) {
	if source.AgentLines() == 0 {
		return
	}
	had := setOf(before)
	isEvidence := func(line Line) bool { return line.wordy() && !had[line] }
	recalled := source.Follow(t.Lines).Owners
	for start, end := 0, 0; start < len(recalled); start = end {
		for end < len(recalled) && recalled[end] == recalled[start] {
			end++
		}
		if !slices.ContainsFunc(t.Lines[start:end], isEvidence) {
			continue
		}
		for i := start; i < end; i++ {
			if t.Owners[i] == Person {
				t.Owners[i] = recalled[i]
			}
		}
	}
}

func setOf(lines []Line) map[Line]bool {
	set := make(map[Line]bool, len(lines))
	for _, line := range lines {
		set[line] = true
	}
	return set
}

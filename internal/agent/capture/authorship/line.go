package authorship

import (
	"bytes"
	"unicode"
)

// A Line stands for the text of a line without its white space. From the top, its
// bits are two flags, the text's length, and a polynomial hash of it. That kind of hash
// lets lines be joined without their text, which is how a moved line break is seen.
type Line uint64

const (
	// wordyBit is set if the line has a letter or a digit. Other lines, such as
	// an empty one or a brace, say nothing about where they came from.
	wordyBit Line = 1 << 63
	// closingBit is set if the line is empty, or only ends a block.
	closingBit Line = 1 << 62

	hashBits   = 48
	lengthBits = 14
	hashBase   = 0x9e3779b97f4b
)

// Wordy reports whether the line has a letter or a digit.
func (l Line) Wordy() bool { return l&wordyBit != 0 }

func (l Line) closing() bool { return l&closingBit != 0 }
func (l Line) length() int   { return int(l >> hashBits % (1 << lengthBits)) }

func pack(length int, hash Line) Line {
	return Line(length%(1<<lengthBits))<<hashBits | hash%(1<<hashBits)
}

// join stands for the text of l followed by that of next. It lacks the closing flag.
func (l Line) join(next Line) Line {
	shifted := l
	for n, power := next.length(), Line(hashBase); n > 0; n, power = n/2, power*power {
		if n%2 == 1 {
			shifted *= power
		}
	}
	return (l|next)&wordyBit | pack(l.length()+next.length(), shifted+next)
}

// Digest returns what stands for one line of text.
func Digest(text []byte) Line {
	var room [128]byte
	words := room[:0]
	for word := range bytes.FieldsSeq(text) {
		words = append(words, word...)
	}
	var hash Line
	for _, b := range words {
		hash = hash*hashBase + Line(b)
	}
	line := pack(len(words), hash)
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

package authorship

import (
	"bytes"
	"hash/crc32"
	"slices"
	"unicode"
)

// A Word stands for a name or a number in any letter case. Its low byte is its length.
type Word uint32

func (w Word) length() int { return int(w & 0xff) }

// Words digests the words of a line. They are what a formatter leaves as it is.
func Words(line []byte) (words []Word) {
	isBetween := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range bytes.FieldsFuncSeq(bytes.ToLower(line), isBetween) {
		words = append(words, Word(crc32.ChecksumIEEE(word)<<8)|Word(min(len(word), 0xff)))
	}
	return words
}

// Phrases holds the words of some text, and which of them stand side by side or make up a line.
type Phrases map[phrase]bool

// A phrase is two neighbours in either order, a word twice, or the sum of a line's words alone.
type phrase [2]Word

func neighbours(a, b Word) phrase { return phrase{min(a, b), max(a, b)} }

func sumOf(line []Word) (sum phrase) {
	for _, word := range line {
		sum[0] += word
	}
	return sum
}

// Add takes in lines that follow each other.
func (p Phrases) Add(lines [][]Word) {
	var previous Word
	for _, line := range lines {
		p[sumOf(line)] = true
		for _, word := range line {
			p[neighbours(word, word)] = true
			p[neighbours(previous, word)] = true
			previous = word
		}
	}
}

// Explains reports whether two thirds of a line come from the text, as after a move or a formatter.
func (p Phrases) Explains(line []Word) bool {
	var shared, all int
	isWhole := p[sumOf(line)] || len(line) == 1 && p[neighbours(line[0], line[0])]
	for i, word := range line {
		all += word.length()
		if isWhole || i > 0 && p[neighbours(line[i-1], word)] || i+1 < len(line) && p[neighbours(word, line[i+1])] {
			shared += word.length()
		}
	}
	return shared > 0 && 3*shared >= 2*all
}

// Touches reports whether a line has any word of the text.
func (p Phrases) Touches(line []Word) bool {
	return slices.ContainsFunc(line, func(word Word) bool { return p[neighbours(word, word)] })
}

package text

import "unicode"

// TellingWeight is the weight from which two people are unlikely to have typed the same
// lines. It is also what "git blame -M" asks of a moved block.
const TellingWeight = 20

// Weight counts the letters and digits of a line.
func Weight(line []byte) (count int) {
	for _, r := range string(line) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			count++
		}
	}
	return count
}

package objects

import (
	"runtime"
	"strings"
)

// A Platform is an operating system and a processor in Go's spelling, such as
// "linux/amd64".
type Platform string

// ThisPlatform is the platform that the program runs on.
const ThisPlatform = Platform(runtime.GOOS + "/" + runtime.GOARCH)

// Valid reports whether p is two words of lower-case letters and digits, with
// a slash between them. It accepts names that this release does not know.
func (p Platform) Valid() bool {
	system, processor, _ := strings.Cut(string(p), "/")
	return isPlatformWord(system) && isPlatformWord(processor)
}

// validIf reports whether p is valid where a record must have a platform, and
// empty where it must not.
func (p Platform) validIf(required bool) bool {
	if required {
		return p.Valid()
	}
	return p == ""
}

func isPlatformWord(word string) bool {
	return word != "" && len(word) <= 32 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

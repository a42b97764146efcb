// Package notice passes on what a user should know while a request is under
// way. It prints nothing itself: the caller decides where the lines go.
package notice

import (
	"fmt"
	"strings"

	"example.com/git-pncc/objects"
)

// A Sink receives one line at a time. A nil Sink drops them.
type Sink func(line string)

// Say formats one line.
func (s Sink) Say(format string, args ...any) {
	if s != nil {
		s(fmt.Sprintf(format, args...))
	}
}

// Warn reports an error that does not change the result.
func (s Sink) Warn(what string, err error) {
	refusal := objects.AsRefusal(err)
	s.Say("warning: %s: %s: %s", what, refusal.Code, refusal.Cause)
	s.Indent(refusal.Detail)
}

// Indent passes on text, such as Git's own message, below the last line.
func (s Sink) Indent(text string) {
	for line := range strings.Lines(text) {
		s.Say("  %s", strings.TrimRight(line, "\r\n"))
	}
}

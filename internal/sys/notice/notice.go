// Package notice passes on what a user should know while a request is under
// way. It prints nothing itself: the caller decides where the lines go.
package notice

import (
	"fmt"
	"strings"

	"example.com/git-pncc/objects"
)

// A Warning is a fault that does not change the result.
type Warning struct {
	Text string
	// Detail is further lines, such as Git's own message.
	Detail string
}

// A Sink receives messages. The zero Sink drops them.
type Sink struct {
	// Lines receives one line at a time.
	Lines func(line string)
	// Warnings receives the warnings. Without it they go to Lines.
	Warnings func(Warning)
}

// Say formats one line.
func (s Sink) Say(format string, args ...any) {
	if s.Lines != nil {
		s.Lines(fmt.Sprintf(format, args...))
	}
}

// Indent passes on text, such as Git's own message, below the last line.
func (s Sink) Indent(text string) {
	for line := range strings.Lines(text) {
		s.Say("  %s", strings.TrimRight(line, "\r\n"))
	}
}

// Warnf formats a warning.
func (s Sink) Warnf(format string, args ...any) { s.Pass(Warning{Text: fmt.Sprintf(format, args...)}) }

// Warn makes a warning of an error, and of what follows from it.
func (s Sink) Warn(what string, err error) {
	refusal := objects.AsRefusal(err)
	s.Pass(Warning{Text: fmt.Sprintf("%s: %s: %s", what, refusal.Code, refusal.Cause), Detail: refusal.Detail})
}

// Pass passes a warning on.
func (s Sink) Pass(w Warning) {
	if s.Warnings != nil {
		s.Warnings(w)
		return
	}
	s.Say("warning: %s", w.Text)
	s.Indent(w.Detail)
}

package check

import "example.com/git-pncc/internal/sys/notice"

// An Announcer says which checks start, where each line stays on the screen or in a
// log. It names only the first few members of a check.
type Announcer struct {
	notice  notice.Sink
	started map[string]int
}

// NewAnnouncer returns one that has said nothing yet.
func NewAnnouncer(sink notice.Sink) Announcer { return Announcer{sink, map[string]int{}} }

// Announce says what a check does. It uses only the names of r.
func (a Announcer) Announce(r Result, activity string) {
	const few = 5
	defined := r.Defined()
	a.started[defined]++
	if r.Member == "" || a.started[defined] <= few {
		a.notice.Say("%s: %s", r.Label(), activity)
	} else if a.started[defined] == few+1 {
		a.notice.Say("check %s: running more members", defined)
	}
}

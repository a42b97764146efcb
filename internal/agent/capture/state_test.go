package capture

import (
	"strconv"
	"testing"
	"time"

	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/objects"
)

const day = 24 * time.Hour

// waiting returns a file of so many lines of one owner, which last changed so long ago.
func waiting(owner authorship.Owner, lines int, age time.Duration) *file {
	f := &file{Text: authorship.Plain(make([]authorship.Line, lines)), Changed: time.Now().Add(-age)}
	f.Text.Reassign(authorship.Person, owner)
	return f
}

// nextHookSees returns the state that a hook finds after another has stored it.
func nextHookSees(t *testing.T, stored state) (found state) {
	t.Helper()
	dir := t.TempDir()
	for _, hook := range []func(*state){func(s *state) { *s = stored }, func(s *state) { found = *s }} {
		if err := update(nil, dir, func(s *state) error { hook(s); return nil }); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func wantAgentLines(t *testing.T, s state, want map[string]int) {
	t.Helper()
	for path, n := range want {
		got := 0
		if f := s.Files[path]; f != nil {
			got = f.Text.AgentLines()
		}
		if got != n {
			t.Errorf("%s has %d lines of an agent, want %d", path, got, n)
		}
	}
}

func TestLinesWaitThirtyDays(t *testing.T) {
	young, old := waiting(1, 3, 30*day-time.Hour), waiting(1, 3, 30*day+time.Hour)
	s := nextHookSees(t, state{
		Files:         map[string]*file{"young": young, "old": old},
		Shelf:         []shelved{{"young", "", young.Text, young.Changed}, {"old", "", old.Text, old.Changed}},
		Conversations: []*conversation{{ID: "young", Heard: young.Changed}, {ID: "old", Heard: old.Changed}},
	})
	wantAgentLines(t, s, map[string]int{"young": 3, "old": 0})
	if !s.Files["old"].Opaque {
		t.Error("the old file passes for empty, so the next tool would get all its lines")
	}
	if len(s.Shelf) != 1 || s.Shelf[0].Path != "young" {
		t.Errorf("the shelf has %v", s.Shelf)
	}
	if len(s.Conversations) != 1 || s.Conversations[0].ID != "young" {
		t.Errorf("%d conversations are left, want the young one", len(s.Conversations))
	}
}

func TestTheOldestOfTooManyLinesGo(t *testing.T) {
	s := nextHookSees(t, state{Files: map[string]*file{
		"the person's": waiting(authorship.Person, 1, 0),
		"new":          waiting(1, 499_999, time.Hour),
		"last to fit":  waiting(1, 1, 2*time.Hour),
		"oldest":       waiting(1, 1, 3*time.Hour),
	}})
	wantAgentLines(t, s, map[string]int{"new": 499_999, "last to fit": 1, "oldest": 0})
}

func TestTheOldestOfTooManyFilesGo(t *testing.T) {
	files := map[string]*file{"the person's": waiting(authorship.Person, 1, 0)}
	for i := 1; i <= 5001; i++ {
		files[strconv.Itoa(i)] = waiting(1, 1, time.Duration(i)*time.Minute)
	}
	s := nextHookSees(t, state{Files: files})
	wantAgentLines(t, s, map[string]int{"1": 1, "5000": 1, "5001": 0})
	if len(s.Files) != 5001 || s.Files["5001"].Skipped != authorship.Unclear {
		t.Errorf("%d files are remembered, and the last must be as skipped", len(s.Files))
	}
}

func TestTheShelfTakesHalfOfTheRoom(t *testing.T) {
	s := nextHookSees(t, state{Shelf: []shelved{
		{"new", "", waiting(1, 250_000, 0).Text, time.Now()},
		{"old", "", waiting(1, 1, 0).Text, time.Now()},
	}})
	if len(s.Shelf) != 1 || s.Shelf[0].Path != "new" {
		t.Errorf("the shelf has %d entries, want the new one", len(s.Shelf))
	}
}

func TestTheOldestOfTooManyConversationsGo(t *testing.T) {
	var stored state
	for i := maxConversations; i >= 0; i-- {
		stored.conversation(objects.Digest(strconv.Itoa(i))).Heard = time.Now().Add(-time.Duration(i) * time.Minute)
	}
	s := nextHookSees(t, stored)
	if n := len(s.Conversations); n != maxConversations || s.Conversations[0].ID != "0" {
		t.Errorf("%d conversations are left, the first %s", n, s.Conversations[0].ID)
	}
}

func TestACallEndsAfterFifteenMinutes(t *testing.T) {
	young := &call{Owner: 1, Paths: []string{"young"}, Started: time.Now().Add(-14 * time.Minute)}
	old := &call{Owner: 2, Paths: []string{"old"}, Started: time.Now().Add(-16 * time.Minute)}
	s := state{Files: map[string]*file{"young": waiting(1, 1, 0), "old": waiting(2, 1, 0)}, Calls: []*call{young, old}}
	if len(s.suspects("old", time.Now(), nil)) != 0 || len(s.suspects("old", time.Now(), old)) != 1 {
		t.Error("a late change must be an overdue call's only if that call reports its end")
	}
	s.endOverdueCalls(nil)
	wantAgentLines(t, s, map[string]int{"young": 1, "old": 0})
	if len(s.Calls) != 1 {
		t.Errorf("%d calls are open, want 1", len(s.Calls))
	}
}

package repair

import (
	"maps"
	"slices"
	"testing"
	"time"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// open returns a dead open session whose command has started.
func open(kind objects.Kind, events ...objects.EventType) *verify.Session {
	s := &verify.Session{Stored: new(refs.Session), Request: &objects.Request{Kind: kind}}
	for _, event := range append([]objects.EventType{objects.OrganActivated}, events...) {
		s.Journal = append(s.Journal, objects.Event{Type: event})
	}
	return s
}

func closed(kind objects.Kind, stored refs.Session) *verify.Session {
	s := open(kind, objects.OrganSucceeded, objects.WentDormant)
	s.Stored = &stored
	s.Receipt = new(objects.Receipt)
	return s
}

func TestWhichRepairFits(t *testing.T) {
	type fits struct{ checkpoint, revoke, nextRequest bool }
	for name, c := range map[string]struct {
		session *verify.Session
		want    fits
	}{
		"interrupted run": {open(objects.Run), fits{}},
		"failed run":      {open(objects.Run, objects.OrganFailed), fits{}},
		"successful run":  {open(objects.Run, objects.OrganSucceeded), fits{checkpoint: true}},
		"refused commit": {
			open(objects.Run, objects.OrganSucceeded, objects.CheckpointRefused), fits{checkpoint: true},
		},
		"committed":          {open(objects.Run, objects.OrganSucceeded, objects.CheckpointCommitted), fits{}},
		"successful check":   {open(objects.Check, objects.OrganSucceeded), fits{nextRequest: true}},
		"queued publication": {open(objects.Publish), fits{nextRequest: true}},
		"unbound":            {closed(objects.Run, refs.Session{}), fits{revoke: true}},
		"bound":              {closed(objects.Run, refs.Session{Key: "key"}), fits{revoke: true}},
		"draft":              {closed(objects.Check, refs.Session{Draft: true}), fits{}},
	} {
		if got := (fits{awaitsCheckpoint(c.session), isRevocable(c.session), mendsItself(c.session)}); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestForgetChoosesByNameAndAge(t *testing.T) {
	named := sessionsByID{"a": new(verify.Session)}
	for name, c := range map[string]struct {
		choice choice
		id     objects.SessionID
		want   bool
	}{
		"named":            {choice{named: named}, "a", true},
		"not named":        {choice{named: named}, "b", false},
		"old":              {choice{age: time.Minute}, "b", true},
		"named, too young": {choice{named: named, age: 2 * time.Hour}, "a", false},
	} {
		if got := c.choice.includes(c.id, time.Now().Add(-time.Hour)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestForgetTakesEarlierDraftsAlong(t *testing.T) {
	evidence := new(verify.Evidence)
	for i, id := range []objects.SessionID{"1", "2", "3", "4"} {
		s := closed(objects.Check, refs.Session{Draft: i > 0})
		s.ID = id
		s.Request.Attempt = i + 1
		evidence.Sessions = append(evidence.Sessions, s)
	}
	for isRequest, want := range map[bool][]objects.SessionID{false: {"2", "3"}, true: {"1", "2", "3", "4"}} {
		named := namedBy(verify.Target{Evidence: evidence, Named: evidence.Sessions[2], Request: isRequest})
		if got := slices.Sorted(maps.Keys(named)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

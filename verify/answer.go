package verify

import (
	"slices"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A CheckState says whether a check has passed for some content.
type CheckState string

// The states.
const (
	StatePassed  CheckState = "passed"
	StateFailed  CheckState = "failed"
	StateRunning CheckState = "running"
	// StateMissing is also the state after a run that gave no result, as one that timed out.
	StateMissing CheckState = "missing"
	// StateDisputed means that the evidence is damaged, or has both a pass and a failure.
	StateDisputed CheckState = "disputed"
)

// An Answer is what the evidence for a check's key comes to. Whatever asks whether
// a check has passed goes by one. The callers differ only in what they read: a gate
// reads the ledger alone, and the others this repository's drafts too.
type Answer struct {
	State CheckState
	// Judgement has the session that the state rests on.
	Judgement
	// Passes has every pass that counts, if the state is Passed.
	Passes   []*Session
	Evidence *Evidence
}

// AnswerOf is a pure function.
func AnswerOf(e *Evidence) Answer {
	j := Judge(e)
	a := Answer{State: j.CheckState(), Judgement: j, Evidence: e}
	if a.State == StatePassed {
		a.Passes = slices.DeleteFunc(slices.Clone(j.Current), func(s *Session) bool {
			return s.Verdict() != j.Verdict || s.CheckState() != StatePassed
		})
	}
	return a
}

// CheckState is the state of the check whose key has this judgement.
func (j Judgement) CheckState() CheckState {
	switch j.Verdict {
	case Active:
		return StateRunning
	case Invalid, Conflict:
		return StateDisputed
	case Bound, Unbound, Draft:
		return j.Session.CheckState()
	}
	return StateMissing
}

// CheckState is what one session's receipt says of its check, whether or not it counts.
func (s *Session) CheckState() CheckState {
	switch {
	case !s.Decisive():
		return StateMissing
	case s.Receipt.Status == objects.Succeeded:
		return StatePassed
	}
	return StateFailed
}

// Answers answers for many checks' keys in one pass over the evidence. If damage
// hides some of that, it still answers for the others, and returns an error too.
func (r Reader) Answers(tips refs.Tips, keys []objects.Key) (map[objects.Key]Answer, error) {
	evidence := make(map[objects.Key]*Evidence, len(keys))
	prefixes := make([]string, len(keys))
	for i, key := range keys {
		evidence[key] = &Evidence{Key: key, Tip: tips.Ledger[key.Shard()]}
		prefixes[i] = string(key)
	}
	err := r.Each(tips, prefixes, func(found *Evidence) {
		if e := evidence[found.Key]; e != nil {
			e.Sessions = append(e.Sessions, found.Sessions...)
			return
		}
		// A session too damaged to tell its key has only the start of one, in its id.
		for key, e := range evidence {
			if found.Key == "" && key.Owns(found.Sessions[0].ID) {
				e.Sessions = append(e.Sessions, found.Sessions...)
			}
		}
	})
	answers := make(map[objects.Key]Answer, len(keys))
	for key, e := range evidence {
		answers[key] = AnswerOf(e)
	}
	return answers, err
}

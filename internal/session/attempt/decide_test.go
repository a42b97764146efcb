package attempt

import (
	"testing"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

const fingerprint objects.Digest = "ours"

// sessionWith returns a session that has this verdict, and has failed if failure is set.
func sessionWith(verdict verify.Verdict, failure *objects.Failure) *verify.Session {
	s := &verify.Session{
		ID:      "session",
		Stored:  &refs.Session{Draft: verdict == verify.Draft},
		Request: &objects.Request{Kind: objects.Run, Fingerprint: fingerprint, Attempt: 1},
		Journal: verify.Journal{{Type: objects.OrganActivated}},
		Live:    verdict == verify.Active,
	}
	outcome := objects.Event{Type: objects.OrganSucceeded}
	if failure != nil {
		outcome = objects.Event{Type: objects.OrganFailed, Data: objects.EventData{Error: failure}}
	}
	switch verdict {
	case verify.Bound, verify.Unbound, verify.Draft:
		s.Receipt = &objects.Receipt{Error: failure}
		s.Journal = append(s.Journal, outcome)
	case verify.Unproven:
		s.Journal = append(s.Journal, outcome)
	case verify.Invalid:
		s.Err = objects.Refuse(objects.RecordInvalid, "damaged")
	case verify.Revoked:
		s.Revocation = new(objects.Mark)
	}
	if verdict == verify.Draft {
		s.Request.Kind = objects.Check
	}
	if verdict == verify.Bound {
		s.Stored.Key = "key"
	}
	return s
}

func TestDecide(t *testing.T) {
	failed := &objects.Failure{Code: objects.CommandFailed}
	limited := &objects.Failure{Code: objects.ProviderRateLimited, Retryable: true}
	cancelled := &objects.Failure{Code: objects.Cancelled, Retryable: true}
	retry := Attempts{Retry: true}
	force := Attempts{Force: true}
	other := func(s *situation) { s.fingerprint = "other" }
	repeatable := func(s *situation) { s.repeatable = true }
	endedSince := func(s *situation) { clear(s.ended) }

	for name, c := range map[string]struct {
		verdict  verify.Verdict
		failure  *objects.Failure
		attempts Attempts
		change   func(*situation)
		want     step
	}{
		"a success":                          {verdict: verify.Bound, want: replayReceipt},
		"a failure":                          {verdict: verify.Bound, failure: failed, want: replayReceipt},
		"a revoked receipt":                  {verdict: verify.Revoked, want: startAttempt},
		"a receipt that a crash left":        {verdict: verify.Unbound, want: bindReceipt},
		"such a receipt, under --force":      {verdict: verify.Unbound, attempts: force, want: bindReceipt},
		"a running session":                  {verdict: verify.Active, want: waitForHolder},
		"an interrupted session":             {verdict: verify.Interrupted, want: refuseUnfinished},
		"a session that never closed":        {verdict: verify.Unproven, want: refuseUnfinished},
		"damage":                             {verdict: verify.Invalid, want: refuseInvalid},
		"damage, under --force":              {verdict: verify.Invalid, attempts: force, want: refuseInvalid},
		"another request's id":               {verdict: verify.Bound, change: other, want: refuseMismatch},
		"its id while it runs":               {verdict: verify.Active, change: other, want: refuseMismatch},
		"its id, under --retry":              {verdict: verify.Bound, failure: failed, attempts: retry, change: other, want: refuseMismatch},
		"its id, under --force":              {verdict: verify.Bound, attempts: force, change: other, want: startAttempt},
		"--retry of a success":               {verdict: verify.Bound, attempts: retry, want: replayReceipt},
		"--retry of a failure":               {verdict: verify.Bound, failure: failed, attempts: retry, want: startAttempt},
		"--retry of an interruption":         {verdict: verify.Interrupted, attempts: retry, want: startAttempt},
		"--retry that another has just made": {verdict: verify.Bound, failure: failed, attempts: retry, change: endedSince, want: replayReceipt},
		"--force that another has just made": {verdict: verify.Bound, attempts: force, change: endedSince, want: replayReceipt},
		"a transient failure":                {verdict: verify.Bound, failure: limited, attempts: Attempts{Transient: true, Max: 2}, want: startAttempt},
		"a lasting failure":                  {verdict: verify.Bound, failure: failed, attempts: Attempts{Transient: true, Max: 2}, want: replayReceipt},
		"no attempt left":                    {verdict: verify.Bound, failure: limited, attempts: Attempts{Transient: true, Max: 1}, want: replayReceipt},
		"--retry-on an interruption":         {verdict: verify.Interrupted, attempts: Attempts{RetryOn: []objects.Code{objects.SessionInterrupted}, Max: 2}, want: startAttempt},
		"an interrupted check":               {verdict: verify.Interrupted, change: repeatable, want: startAttempt},
		"a cancelled check":                  {verdict: verify.Bound, failure: cancelled, change: repeatable, want: startAttempt},
		"a failed check":                     {verdict: verify.Bound, failure: failed, change: repeatable, want: replayReceipt},
		"a draft":                            {verdict: verify.Draft, want: replayReceipt},
		"--retry of a passing draft":         {verdict: verify.Draft, attempts: retry, want: replayReceipt},
		"--retry of a failing draft":         {verdict: verify.Draft, failure: failed, attempts: retry, want: startAttempt},
		"a draft that others need":           {verdict: verify.Draft, change: func(s *situation) { s.draftEnters = true }, want: bindReceipt},
		"a draft that we could now sign":     {verdict: verify.Draft, change: func(s *situation) { s.draftWouldEnter = true }, want: startAttempt},
	} {
		t.Run(name, func(t *testing.T) {
			last := sessionWith(c.verdict, c.failure)
			s := situation{
				judgement:   verify.Judge(&verify.Evidence{Sessions: []*verify.Session{last}}),
				fingerprint: fingerprint,
				attempts:    c.attempts,
				ended:       map[objects.SessionID]bool{last.ID: !last.Live},
			}
			if s.judgement.Verdict != c.verdict {
				t.Fatalf("the fixture has the verdict %q", s.judgement.Verdict)
			}
			if c.change != nil {
				c.change(&s)
			}
			if got := decide(s); got != c.want {
				t.Errorf("the step is %q, want %q", got, c.want)
			}
		})
	}
}

func TestDecideOnAnUnusedKey(t *testing.T) {
	if got := decide(situation{judgement: verify.Judge(new(verify.Evidence))}); got != startAttempt {
		t.Errorf("the step is %q", got)
	}
}

func TestDecideOnReceiptsThatDisagree(t *testing.T) {
	passed := sessionWith(verify.Bound, nil)
	failed := sessionWith(verify.Bound, &objects.Failure{Code: objects.CommandFailed})
	failed.ID = "rival"
	s := situation{
		judgement:   verify.Judge(&verify.Evidence{Sessions: []*verify.Session{passed, failed}}),
		fingerprint: fingerprint,
		ended:       map[objects.SessionID]bool{passed.ID: true, failed.ID: true},
	}
	if got := decide(s); got != refuseConflict {
		t.Errorf("the step is %q", got)
	}
	s.attempts.Retry = true
	if got := decide(s); got != startAttempt {
		t.Errorf("under --retry the step is %q", got)
	}
}

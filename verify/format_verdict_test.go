package verify

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// formatSession makes a session from its name and its traits, as in
// "b failed attempt=2 supersedes=a". By default it is a run that has succeeded
// and is bound, and began in the order of its name.
func formatSession(t *testing.T, description string) *Session {
	words := strings.Fields(description)
	id := objects.SessionID(words[0])
	s := &Session{
		ID: id, Stored: &refs.Session{Key: "key"}, Request: &objects.Request{Kind: objects.Run, Attempt: 1},
		Receipt: &objects.Receipt{Status: objects.Succeeded},
		Journal: Journal{{At: objects.Time(id)}, {Type: objects.OrganActivated}, {Type: objects.OrganSucceeded}},
	}
	dead := func(events int) { s.Stored.Key, s.Receipt, s.Journal = "", nil, s.Journal[:events] }
	for _, trait := range words[1:] {
		name, value, _ := strings.Cut(trait, "=")
		number, _ := strconv.Atoi(value)
		switch name {
		case "check", "publish":
			s.Request.Kind = objects.Kind(name)
		case "attempt":
			s.Request.Attempt = number
		case "supersedes":
			s.Request.Supersedes = append(s.Request.Supersedes, objects.SessionID(value))
		case "at":
			s.Journal[0].At = objects.Time(value)
		case "failed":
			s.Receipt.Status, s.Receipt.ExitCode, s.Receipt.Error = objects.Failed, 1, &objects.Failure{Code: objects.Code(value)}
		case "exit":
			s.Receipt.ExitCode = number
		case "head":
			s.Receipt.Repository.Head = objects.ID(value)
		case "output":
			s.Receipt.OutputSHA256 = objects.Digest(value)
		case "fingerprint":
			s.Receipt.Fingerprint = objects.Digest(value)
		case "human":
			s.Receipt.Attribution.Human.ID = value
		case "unbound":
			s.Stored.Key = ""
		case "unproven":
			dead(3)
		case "interrupted":
			dead(2)
		case "unstarted":
			dead(1)
		case "entered":
			s.Stored.Key = "key"
		case "live":
			s.Live = true
		case "claimed":
			s = &Session{ID: id, Claim: &objects.Mark{Attempt: s.Request.Attempt, Supersedes: s.Request.Supersedes}}
		case "abandoned":
			s.Abandonment = &objects.Mark{}
		case "revoked":
			s.Revocation = &objects.Mark{}
		case "invalid":
			s.Receipt, s.Err = nil, objects.Refuse(objects.JournalBroken, "")
		case "untrusted":
			s.Untrusted = objects.Refuse(objects.UntrustedReceipt, "")
		default:
			t.Fatalf("unknown trait %q", trait)
		}
	}
	return s
}

func formatJudge(t *testing.T, descriptions ...string) Judgement {
	var e Evidence
	for _, description := range descriptions {
		e.Sessions = append(e.Sessions, formatSession(t, description))
	}
	return Judge(&e)
}

// Each row of the table outranks every later one, whichever session is older.
func TestFormatVerdictOrder(t *testing.T) {
	rows := []struct {
		verdict  Verdict
		sessions []string
	}{
		{Invalid, []string{"a invalid"}}, {Conflict, []string{"b head=1", "c head=2"}}, {Active, []string{"d interrupted live"}},
		{Claimed, []string{"e claimed"}}, {Queued, []string{"f publish interrupted"}}, {Interrupted, []string{"g interrupted"}},
		{Unproven, []string{"h unproven"}}, {Unbound, []string{"i unbound"}}, {Bound, []string{"j"}}, {Revoked, []string{"k revoked"}},
	}
	for i, first := range rows {
		for _, later := range rows[i:] {
			for _, sessions := range [][]string{slices.Concat(first.sessions, later.sessions), slices.Concat(later.sessions, first.sessions)} {
				if got := formatJudge(t, sessions...).Verdict; got != first.verdict {
					t.Errorf("%q: got %s, want %s", sessions, got, first.verdict)
				}
			}
		}
	}
}

func TestFormatVerdictRules(t *testing.T) {
	for _, c := range []struct{ rule, sessions, want string }{
		{"no evidence, no verdict", "", ""},
		{"a command that never started is abandoned unasked", "a unstarted", "ABANDONED a"},
		{"but not while it lives", "a unstarted live", "ACTIVE a"},
		{"a live session binds its own receipt", "a unbound live", "ACTIVE a"},
		{"a dead session can be given up", "a unproven entered abandoned", "ABANDONED a"},
		{"so can a claim", "a claimed abandoned", "ABANDONED a"},
		{"a receipt outranks an abandonment", "a abandoned", "BOUND a"},
		{"an unbound one too", "a unbound abandoned", "UNBOUND a"},
		{"and another session's", "a, b interrupted entered abandoned", "BOUND a"},
		{"abandoning excuses no damage", "a invalid abandoned", "INVALID a"},
		{"revoking does", "a invalid revoked, b", "BOUND b"},
		{"revoking one side ends a conflict", "a failed revoked, b", "BOUND b"},

		{"a higher attempt supersedes", "a failed, b attempt=2 supersedes=a", "BOUND b"},
		{"an equal one does not", "a failed, b supersedes=a", "CONFLICT a"},
		{"nor a lower one", "b supersedes=a, a failed attempt=2", "CONFLICT a"},
		{"so a cycle hides nothing", "a failed supersedes=b, b supersedes=a", "CONFLICT a"},
		{"only what is named is superseded", "a failed, b failed, c attempt=2 supersedes=a", "CONFLICT b"},
		{"a superseded session still supersedes", "a failed, b failed attempt=2 supersedes=a, c attempt=3 supersedes=b", "BOUND c"},
		{"superseding outlasts a revocation", "a, b attempt=2 supersedes=a revoked", "REVOKED b"},
		{"and an abandonment", "a, b attempt=2 supersedes=a interrupted entered abandoned", "ABANDONED b"},
		{"a dead attempt supersedes", "a failed, b attempt=2 supersedes=a interrupted", "INTERRUPTED b"},
		{"a claim supersedes", "a failed, b attempt=2 supersedes=a claimed", "CLAIMED b"},
		{"a superseded session is set aside, damaged or not", "a invalid, b attempt=2 supersedes=a", "BOUND b"},
		{"an invalid session supersedes nothing", "a, b attempt=2 supersedes=a invalid revoked", "BOUND a"},
		{"nor does an untrusted one", "a failed, b attempt=2 supersedes=a untrusted", "BOUND a"},
		{"nor one whose abandonment nobody vouches for", "a, b check attempt=2 supersedes=a interrupted entered, c check", "BOUND a"},

		{"of receipts that agree, the earliest counts", "a at=2, b at=1 human=other", "BOUND b"},
		{"a tie goes by id", "b at=1, a at=1", "BOUND a"},
		{"they must agree on the fingerprint", "a, b fingerprint=2", "CONFLICT a"},
		{"the status", "a, b failed exit=0", "CONFLICT a"},
		{"the code", "a failed=X, b failed=Y", "CONFLICT a"},
		{"the exit code", "a failed, b failed exit=2", "CONFLICT a"},
		{"the head", "a, b head=2", "CONFLICT a"},
		{"the output", "a, b output=2", "CONFLICT a"},
		{"bound or not", "a, b unbound failed", "CONFLICT a"},

		{"checks need only agree on the status", "a check failed=X, b check failed=Y exit=2 head=2", "BOUND a"},
		{"but on that they must", "a check, b check failed", "CONFLICT a"},
		{"a check that timed out contradicts none", "a check failed=TIMED_OUT, b check", "BOUND b"},
		{"nor a cancelled one", "a check failed=CANCELLED, b check", "BOUND b"},
		{"a dead check hides no answer", "a check interrupted, b check unproven, c check", "BOUND c"},
		{"a run that timed out does contradict", "a failed=TIMED_OUT, b", "CONFLICT a"},

		{"an untrusted run may have had its effect", "a untrusted", "INVALID a"},
		{"unless it is revoked", "a untrusted revoked", "REVOKED a"},
		{"it contradicts no trusted one", "a failed untrusted, b", "BOUND b"},
		{"an untrusted check counts for nothing", "a check untrusted", ""},
	} {
		j := formatJudge(t, strings.FieldsFunc(c.sessions, func(r rune) bool { return r == ',' })...)
		got := string(j.Verdict)
		if j.Session != nil {
			got += " " + string(j.Session.ID)
		}
		if got != c.want {
			t.Errorf("%s: %q gives %q, want %q", c.rule, c.sessions, got, c.want)
		}
	}
}

func TestFormatAttemptsCountOnlyWhatIsBelieved(t *testing.T) {
	if got := formatJudge(t, "a attempt=2 revoked", "b attempt=8 invalid revoked", "c attempt=9 untrusted").Attempts; got != 2 {
		t.Errorf("got %d attempts, want 2", got)
	}
}

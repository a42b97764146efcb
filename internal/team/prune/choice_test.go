package prune

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

const key objects.Key = "key"

// sessionOf makes a session from its id and its traits. By default it is an old
// run that has succeeded, and is in the ledger.
func sessionOf(description string) *verify.Session {
	words := strings.Fields(description)
	s := &verify.Session{
		ID: objects.SessionID(words[0]), Stored: &refs.Session{Key: key},
		Request: &objects.Request{Key: key, Kind: objects.Run},
		Receipt: &objects.Receipt{Status: objects.Succeeded}, Journal: verify.Journal{{At: "2020"}},
	}
	for _, trait := range words[1:] {
		switch trait {
		case "check":
			s.Request.Kind, s.Request.Semantics.Name = objects.Check, "test"
		case "recent":
			s.Journal[0].At = "2030"
		case "failed":
			s.Receipt.Status = objects.Failed
		case "open":
			s.Stored.Key = ""
		case "draft":
			s.Stored.Key, s.Stored.Draft = "", true
		case "invalid":
			s.Receipt, s.Err = nil, objects.Refuse(objects.RecordInvalid, "damaged")
		case "supersedes":
			s.Request.Supersedes = []objects.SessionID{"elsewhere"}
		case "claimed":
			*s = verify.Session{ID: s.ID, Claim: &objects.Mark{}}
		case "abandoned":
			s.Abandonment = &objects.Mark{}
		case "approval":
			*s = verify.Session{ID: s.ID, Approval: &objects.Mark{}}
		case "pruned":
			*s = verify.Session{ID: s.ID, Tombstone: &objects.Mark{}}
		default:
			panic(trait)
		}
	}
	return s
}

func TestWhatAChoiceTakes(t *testing.T) {
	byAge, ofTip := Choice{Before: "2025"}, Choice{Before: "2025", Keep: map[objects.Key]bool{key: true}}
	request, first := Choice{Key: key}, Choice{Key: key, Session: "a"}
	const refused = "refused"
	for _, c := range []struct {
		choice         Choice
		sessions, want string
		tombstones     int
	}{
		{byAge, "a check, b check failed", "a b", 0},
		{byAge, "a check, b check failed recent", "", 0},
		{byAge, "a check supersedes", "a elsewhere", 0},
		{byAge, "a check, b check draft recent", "a", 0},
		{byAge, "a check, b check open", "", 0},
		{byAge, "a check, b invalid", "", 0},
		{byAge, "a", "", 0},
		{byAge, "a approval", "", 0},
		{ofTip, "a check, b check failed", "", 0},
		{ofTip, "a check failed", "a", 0},
		{Choice{}, "a check", "", 0},
		{Choice{Key: "other"}, "a", "", 0},
		{first, "a check, b check recent", "a b", 0},
		{first, "a, b", "a", 1},
		{first, "a invalid", "a", 1},
		{first, "a, b claimed", "a", 1},
		{request, "a pruned, b, c claimed abandoned", "b c", 2},
		{request, "a, b draft", "a", 1},
		{request, "a, b claimed", refused, 0},
		{request, "a open", refused, 0},
		{request, "a approval", refused, 0},
	} {
		evidence := &verify.Evidence{Key: key}
		for description := range strings.SplitSeq(c.sessions, ",") {
			evidence.Sessions = append(evidence.Sessions, sessionOf(description))
		}
		picked, err := c.choice.from(evidence)
		var got []string
		for _, id := range slices.Compact(slices.Sorted(slices.Values(picked.ids))) {
			got = append(got, string(id))
		}
		if errors.Is(err, objects.WrongState) {
			got = []string{refused}
		}
		if strings.Join(got, " ") != c.want || len(picked.tombstones) != c.tombstones {
			t.Errorf("%+v of %s: got %q and %d tombstones, want %q and %d",
				c.choice, c.sessions, got, len(picked.tombstones), c.want, c.tombstones)
		}
	}
}

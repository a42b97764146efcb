package gate

import (
	"strings"
	"testing"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func TestPolicyHistory(t *testing.T) {
	// Each word is a policy, and one in capitals has admins. The commit has the policy "X".
	edits := func(words string) (list []verify.PolicyEdit) {
		for word := range strings.FieldsSeq(words) {
			hasAdmins := word == strings.ToUpper(word)
			list = append(list, verify.PolicyEdit{Digest: objects.Digest(word), HasAdmins: hasAdmins})
		}
		return list
	}
	for name, c := range map[string]struct {
		before, beside           string
		predatesAdmins, outlived bool
	}{
		"before any policy":            {"", "", true, false},
		"before the first admins":      {"a b", "", true, false},
		"beside the first admins":      {"a", "B", false, true},
		"in its policy's time":         {"a B X", "", false, false},
		"bringing a new policy":        {"a B", "", false, false},
		"on a branch from that time":   {"X", "Y", false, true},
		"with the policy brought back": {"X Y X", "", false, true},
	} {
		h := policyHistory{before: edits(c.before), beside: edits(c.beside)}
		predates, outlived := h.predatesAdmins(), h.outlived("X")
		if predates != c.predatesAdmins || outlived != c.outlived {
			t.Errorf("%s: predates admins %t, outlived %t", name, predates, outlived)
		}
	}
}

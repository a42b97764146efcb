package verify

import (
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/objects"
)

func TestWhoMayApproveAndRevokeAnApproval(t *testing.T) {
	for name, test := range map[string]struct{ policy, waive, may, mayNot string }{
		"admins":                   {ciPolicy + "admins = ['lead']", "", "lead", "dev"},
		"admins outrank a check's": {ciPolicy + "admins = ['lead']", "e2e", "lead", "ci"},
		"the check's signers":      {ciPolicy, "e2e", "ci", "dev"},
		"any signer":               {ciPolicy, "test", "dev", "stranger"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t)
			commit := m.commit(test.policy, tamper.Files{})
			reader := m.reader(commit)
			approval := objects.Approval{From: reader.Policy.Digest(), To: NoPolicy().Digest(), Waive: test.waive}
			if test.waive != "" {
				approval.Tree = commit.Tree
			}
			want := func(after string, count int) {
				t.Helper()
				if got := must(reader.Approvals(m.tips(), approval.To)); len(got) != count {
					t.Fatalf("after %s, %d approvals count", after, len(got))
				}
			}
			mark := m.approve(test.mayNot, approval)
			want("an approval by "+test.mayNot, 0)
			mark.By.ID = test.may
			m.mark(test.may, mark)
			want("an approval under the same session id by "+test.may, 1)
			for _, reason := range []string{"a", "b", "c", "d"} { // Marks are read in the order of their hashes.
				mark.Reason = reason
				m.mark(test.mayNot, mark)
			}
			want("more under that id by "+test.mayNot, 1)
			if other := must(reader.Approvals(m.tips(), approval.From)); len(other) > 0 {
				t.Errorf("the approval counts for another change")
			}
			m.revoke(test.mayNot, mark.Key, mark.Session)
			want("a revocation by "+test.mayNot, 1)
			m.revoke(test.may, mark.Key, mark.Session)
			want("a revocation by "+test.may, 0)
		})
	}
}

package verify

import (
	"strings"
	"testing"
	"time"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/objects"
)

const trustedPolicy = ciPolicy + `admins = ["lead"]
[check.old]
run = "old"
[[gate.branch]]
match = ["release/*"]
require = ["e2e", "old"]
`

// A gateStory is what a publisher puts into a whole gate.
type gateStory struct {
	gate     objects.Gate
	receipts map[string]*Session
	approval objects.Approval
	approver string
	waived   string
	// edit changes the gate after it is sealed.
	edit func(*objects.Gate)
}

// The published commit replaces the command of the check "old", and an admin
// waives the old definition.
func TestAWholeGateIsProvenFromTheLedger(t *testing.T) {
	m := newTeam(t)
	base := m.commit(trustedPolicy, tamper.Files{})
	tip := m.commit(strings.Replace(trustedPolicy, `run = "old"`, `run = "new"`, 1), tamper.Files{})
	reader := m.reader(base)
	from := reader.Policy.Digest()
	to := m.reader(tip).Policy.Digest()
	third := m.reader(m.commit(strings.Replace(trustedPolicy, `run = "old"`, `run = "third"`, 1), tamper.Files{})).Policy.Digest()
	linux := m.check("ci", tip, "e2e", "linux/amd64", 0)
	darwin := m.check("ci", tip, "e2e", "darwin/arm64", 0)
	own := m.check("dev", tip, "old", "", 0)
	const missing = "lacks a receipt"

	for _, test := range []struct {
		name, fault string
		change      func(*gateStory)
	}{
		{"the true story", "", func(*gateStory) {}},
		{"one platform", missing, func(s *gateStory) { delete(s.receipts, "darwin") }},
		{"another signer", missing, func(s *gateStory) { s.receipts["darwin"] = m.check("dev", tip, "e2e", "darwin/arm64", 0) }},
		{"other content", missing, func(s *gateStory) { s.receipts["darwin"] = m.check("ci", base, "e2e", "darwin/arm64", 0) }},
		{"no waiver", missing, func(s *gateStory) { s.waived = "" }},
		{"a waiver for the new definition", missing, func(s *gateStory) { delete(s.receipts, "own") }},
		{"no approval", "no admin approved", func(s *gateStory) { s.approver = "" }},
		{"no admin", "does not count", func(s *gateStory) { s.approver = "ci" }},
		{"another tree", "another change", func(s *gateStory) { s.approval.Tree = base.Tree }},
		{"another check", "another change", func(s *gateStory) { s.approval.Waive = "e2e" }},
		{"another new policy", "another change", func(s *gateStory) { s.approval.To = third }},
		{"a waiver that changes no policy", "no admin approved", func(s *gateStory) { s.approval.To = from }},
		{"another old policy", "another change", func(s *gateStory) { s.approval.From = to }},
		{"another branch", "no rule", func(s *gateStory) { s.gate.Branch = "main" }},
		{"another own policy", "second policy", func(s *gateStory) {
			s.gate.OwnPolicySHA256 = from
			s.approval.To = from
		}},
		{"a changed field", "does not follow", func(s *gateStory) { s.edit = func(g *objects.Gate) { g.Branch = "release/2" } }},
		{"a changed platform", "is not here", func(s *gateStory) { s.edit = func(g *objects.Gate) { g.Receipts[0].Platform = "linux/arm" } }},
		{"a lost approval", "is not here", func(s *gateStory) { s.edit = func(g *objects.Gate) { g.Approvals[0].Mark = tip.Tree } }},
	} {
		story := gateStory{
			gate: objects.Gate{
				Base: base.ID, Policy: base.ID, PolicySHA256: from, OwnPolicySHA256: to,
				Branch: "release/1", BranchRule: true, PolicyChange: true,
			},
			receipts: map[string]*Session{"linux": linux, "darwin": darwin, "own": own},
			approval: objects.Approval{From: from, To: to, Waive: "old", Tree: tip.Tree},
			approver: "lead",
			waived:   "old",
			edit:     func(*objects.Gate) {},
		}
		test.change(&story)
		var recorder gateRecorder
		for _, s := range story.receipts {
			recorder.addReceipt(s)
		}
		if story.approver != "" {
			mark := m.approve(story.approver, story.approval)
			recorder.addApproval(must(reader.Key(m.tips(), mark.Key)).Session(mark.Session), story.waived)
		}
		gate := must(recorder.seal(story.gate, tip.ID))
		story.edit(gate)
		request := objects.Request{Kind: objects.Publish, Semantics: objects.Semantics{Commit: tip.ID, Ref: "refs/heads/release/1", Remote: "url"}}
		publication := m.session("dev", tip, request,
			objects.Event{Type: objects.Queued, Data: objects.EventData{Queue: objects.NewQueueID(time.Now()), Tree: tip.Tree}},
			objects.Event{Type: objects.GatePassed, Data: objects.EventData{Gate: gate, Platform: objects.ThisPlatform}},
			objects.Event{Type: objects.Published},
			objects.Event{Type: objects.PublishedVerified, Data: objects.EventData{Readback: objects.NewReadback([]string{"e2e"})}},
			objects.Event{Type: objects.OrganSucceeded},
		)
		_, err := reader.ProveGate(m.tips(), publication)
		if test.fault == "" && (err != nil || publication.Receipt.Publication.RequiredChecks != 2) {
			t.Errorf("%s: %v, %+v", test.name, err, publication.Receipt.Publication)
		}
		if test.fault != "" && (codeOf(err) != objects.GateMismatch || !strings.Contains(err.Error(), test.fault)) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.fault)
		}
	}
}

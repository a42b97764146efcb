package journal

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// queued returns the journal of a publication that has yet to pass its gate.
func queued(t *testing.T) (*refs.Store, *Journal, git.Commit) {
	t.Helper()
	store, j, head := started(t, func(r *objects.Request) {
		r.Kind = objects.Publish
		r.Semantics = objects.Semantics{Remote: "server.git", Ref: "refs/heads/main", Commit: r.StartHead}
	})
	j.Add(objects.Queued, objects.EventData{Queue: "PUB-20260102030405000-00000001", Tree: head.Tree})
	gittest.Must(t, j.Save())
	return store, j, head
}

// gateOf returns a gate with a pass for each of so many members.
func gateOf(check string, members int) *objects.Gate {
	digest := objects.Sum(objects.LabelPolicy, check, "")
	gate := &objects.Gate{Branch: "main", PolicySHA256: digest, OwnPolicySHA256: digest, SHA256: digest}
	for i := range members {
		gate.Receipts = append(gate.Receipts, objects.GateReceipt{
			Check:   fmt.Sprintf("%s:packages/member-%d", check, i),
			Receipt: objects.ID(fmt.Sprintf("%040x", i+1)), Session: objects.SessionID(fmt.Sprintf("%016x-00000001", i)),
		})
	}
	return gate
}

func TestAGateOfAnySizeIsReadAsItWasSaved(t *testing.T) {
	store, j, head := queued(t)
	// No gate may take over the parts of the one before it.
	for _, gate := range []*objects.Gate{gateOf("one", 3), gateOf("two", 10_000), gateOf("three", 10_000)} {
		gittest.Must(t, j.SaveGate(gate))
		stored, err := Read(store, j.Request.Session)
		gittest.Must(t, err)
		if got := stored.Journal.Find(objects.GatePassed).Data.Gate; !reflect.DeepEqual(got, gate) {
			t.Fatalf("a gate with %d receipts is read as another with %d", len(gate.Receipts), len(got.Receipts))
		}
		if isLarge := len(gate.Receipts) > 3; stored.Journal.Has(objects.GateListed) != isLarge {
			t.Errorf("a gate with %d receipts has the wrong format", len(gate.Receipts))
		}
	}
	for _, stage := range []objects.EventType{objects.Published, objects.PublishedVerified, objects.OrganSucceeded} {
		j.Add(stage, objects.EventData{})
	}
	gittest.Must(t, j.Close(head, someone))
	tips, err := store.Tips()
	gittest.Must(t, err)
	evidence, err := verify.Reader{Store: store}.Key(tips, j.Request.Key)
	gittest.Must(t, err)
	if s := evidence.Sessions[0]; s.Err != nil || s.Receipt.Publication.RequiredChecks != 10_000 {
		t.Errorf("the ledger has the receipt %+v: %v", s.Receipt, s.Err)
	}
}

func TestAGateThatNoSessionHoldsIsRefused(t *testing.T) {
	_, j, _ := queued(t)
	if err := j.SaveGate(gateOf("test", 110_000)); !errors.Is(err, objects.LimitExceeded) {
		t.Errorf("got %v", err)
	}
	gittest.Must(t, j.SaveGate(gateOf("test", 1)))
}

func TestOnlyAWholeGateFollowsItsParts(t *testing.T) {
	_, j, _ := queued(t)
	gate := gateOf("test", 1)
	format1 := &objects.Gate{PolicySHA256: gate.PolicySHA256, SHA256: gate.SHA256}
	for next, data := range map[objects.EventType]objects.EventData{
		objects.Published: {}, objects.Note: {Text: "between"}, objects.GatePassed: {Gate: format1},
	} {
		j.Discard()
		j.Add(objects.GateListed, objects.EventData{Part: &objects.GatePart{Receipts: gate.Receipts}})
		j.Add(next, data)
		if err := j.Save(); !errors.Is(err, objects.JournalBroken) {
			t.Errorf("%s: got %v", next, err)
		}
	}
}

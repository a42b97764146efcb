package hooks

import (
	"cmp"
	"io"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A receiveGate is one run of the pre-receive hook.
type receiveGate struct {
	store *refs.Store
	// ours holds HEAD, the branches and the shards from before the push.
	ours git.Refs
	// ledger is the ledger as the push would leave it.
	ledger refs.Shards
	report verify.Report
}

// RunPreReceive judges the push that stdin describes: the ledger may only gain
// valid records, and each branch must pass the gate. It writes nothing and runs
// nothing from the repository. The store must have been opened in the hook's
// environment, which is what shows it the objects in quarantine.
func RunPreReceive(store *refs.Store, stdin io.Reader) (verify.Report, error) {
	updates, err := PreReceive.readUpdates(stdin)
	if err != nil {
		return verify.Report{}, err
	}
	if err := followAliases(store.Repo, updates); err != nil {
		return verify.Report{}, err
	}
	g := &receiveGate{store: store}
	if g.ours, err = store.Repo.Refs(git.BranchPrefix, refs.LedgerPrefix); err != nil {
		return verify.Report{}, err
	}
	if head, unborn := store.Repo.Head(); unborn == nil {
		g.ours["HEAD"] = head.ID
	}
	g.ledger = refs.ShardsOf(g.ours, refs.LedgerPrefix)
	g.judgeLedger(updates)
	if len(g.report.Problems) > 0 {
		return g.report, nil
	}
	receiver := gate.Receiver{Refs: g.ours, Arriving: arrivingBranches(updates)}
	if receiver.Head, err = store.Repo.Branch(); err != nil {
		return g.report, err
	}
	for _, u := range updates {
		found, err := g.judge(receiver, u)
		noted := len(g.report.Problems)
		u.note(&g.report, found, err)
		if u.movesBranch() {
			// A server cannot know what the pusher calls it.
			receiver.AdviseOpenBranch(store.Repo, "origin", u.New, g.report.Problems[noted:])
		}
	}
	return g.report, nil
}

// followAliases gives each update the name of the ref that Git will really move.
// A server may keep master as a symbolic ref to main, and main's rule must then apply.
func followAliases(repo *git.Repo, updates []update) error {
	for i, u := range updates {
		if strings.HasPrefix(u.Name, "refs/pncc/") {
			continue // A push may have hundreds of these, and none is ever symbolic.
		}
		target, err := repo.SymbolicTarget(u.Name)
		if err != nil {
			return err
		}
		updates[i].Name = cmp.Or(target, u.Name)
	}
	return nil
}

// current refuses an update whose old value is stale. Git would refuse it too,
// but only after we had counted its receipts for the other refs of the push.
func (g *receiveGate) current(u update) error {
	if g.ours[u.Name] != u.Old {
		return objects.Refuse(objects.RemoteMoved, "another push has moved it meanwhile").Then("fetch, and push again")
	}
	return nil
}

func (g *receiveGate) judge(receiver gate.Receiver, u update) (verify.Report, error) {
	switch {
	case u.movesBranch():
		return g.judgeBranch(receiver, u)
	case strings.HasPrefix(u.Name, git.BranchPrefix):
		return verify.Report{}, receiver.CheckDeletion(g.store.Repo, u.Name)
	case strings.HasPrefix(u.Name, git.TagPrefix) && u.New != "":
		return g.judgeTag(receiver, u)
	}
	return verify.Report{}, nil
}

func (g *receiveGate) judgeBranch(receiver gate.Receiver, u update) (verify.Report, error) {
	if err := g.current(u); err != nil {
		return verify.Report{}, err
	}
	tip, err := g.store.Repo.Resolve(string(u.New))
	if err != nil {
		return verify.Report{}, err
	}
	return g.applyGate(receiver.Push(u.Name, tip))
}

// judgeTag applies the gate to a tag of a commit, if the default branch has a policy.
func (g *receiveGate) judgeTag(receiver gate.Receiver, u update) (verify.Report, error) {
	commit, notCommit := g.store.Repo.Resolve(string(u.New))
	if isCommit := notCommit == nil; !isCommit {
		return verify.Report{}, nil
	}
	tag, err := receiver.Tag(g.store.Repo, u.Name, commit)
	if err != nil || tag.Main.Commit == "" {
		return verify.Report{}, g.wayOut(err, u.Name)
	}
	request, err := tag.Request(g.store, g.ledger)
	if err != nil {
		return verify.Report{}, err
	}
	return g.applyGate(request)
}

func (g *receiveGate) wayOut(err error, ref string) error {
	const advice = "an administrator brings in the fix on the server, where a fetch runs no hook: git fetch URL FIX:"
	return wayOut(err, advice+gate.TrustedRef(g.ours, ref))
}

func (g *receiveGate) applyGate(request gate.Request) (verify.Report, error) {
	terms, err := gate.Terms(g.store.Repo, request)
	if err != nil {
		return verify.Report{}, g.wayOut(err, request.Ref)
	}
	assessment, err := terms.Assess(g.store, g.ledger)
	assessment.OfferWaivers()
	return assessment.Report(), err
}

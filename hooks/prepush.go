package hooks

import (
	"context"
	"io"
	"strings"

	"example.com/git-pncc/internal/gate"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

// A Push is what Git tells a pre-push hook.
type Push struct {
	// Remote and URL are the hook's arguments, and Stdin lists the refs.
	Remote, URL string
	Stdin       io.Reader
	// Ran, if set, is shown the results of each tip's checks.
	Ran func([]replay.CheckResult)
	// Say, if set, is given each line that the user should read and that is no finding.
	Say func(line string)
}

// A pushGate is one run of the pre-push hook.
type pushGate struct {
	Push
	engine *replay.Engine
	repo   *git.Repo
	remote *pushRemote
	report verify.Report
	// theirs holds the remote's HEAD and branches.
	theirs git.Refs
	// relied is set once a gate has been satisfied by a receipt.
	relied bool
}

// RunPrePush runs or replays the required checks of each pushed tip and applies
// the gate. If the report has no problem, a remote that is meant to have receipts
// has those that the gate relied on, or gets them from the push itself.
func RunPrePush(ctx context.Context, engine *replay.Engine, push Push) (verify.Report, error) {
	updates, err := PrePush.readUpdates(push.Stdin)
	if err != nil {
		return verify.Report{}, err
	}
	g := &pushGate{Push: push, engine: engine, repo: engine.Store.Repo}
	if g.remote, err = openPushRemote(engine.Store, push); err != nil {
		return verify.Report{}, err
	}
	for _, u := range updates {
		tip, notCommit := g.repo.Resolve(string(u.New))
		if !u.movesBranch() && (u.New == "" || !strings.HasPrefix(u.Name, tagPrefix) || notCommit != nil) {
			continue
		}
		if g.theirs, err = g.remote.branches(ctx); err != nil {
			return g.report, err
		}
		found, err := verify.Report{}, notCommit
		if err == nil {
			found, err = g.judge(ctx, u, tip)
		}
		if ctx.Err() != nil {
			return g.report, context.Cause(ctx)
		}
		u.note(&g.report, found, err)
	}
	if len(g.report.Problems) > 0 {
		return g.report, nil
	}
	if err := uploadLFS(ctx, g.repo, push, updates); err != nil {
		return g.report, err
	}
	// Code must not arrive without the receipts that let it pass.
	if err := g.remote.pushReceipts(ctx, updates); err != nil {
		if ctx.Err() != nil || g.relied && g.remote.lacksJudged(updates) {
			return g.report, err
		}
		g.warn("the ledger is not pushed", err)
	}
	return g.report, nil
}

func (g *pushGate) judge(ctx context.Context, u update, tip git.Commit) (verify.Report, error) {
	if name := gate.TrustedRef(g.theirs, u.Name); name != "" {
		if _, present := g.repo.Lookup(string(g.theirs[name])); !present {
			if err := g.remote.FetchCommits(ctx, name); err != nil {
				return verify.Report{}, err
			}
		}
	}
	if !u.movesBranch() {
		if fresh, err := g.bringsCommits(tip); !fresh {
			return verify.Report{}, err
		}
	}
	needs, err := u.needs(g.repo, g.theirs, tip)
	if err != nil {
		return verify.Report{}, wayOut(err,
			"judge the fix by a valid policy with git pncc verify --rev FIX --policy REV, then git push --no-verify")
	}
	judge := func(store *refs.Store, ledger refs.Shards) { _, _, _ = needs.Judge(store, ledger) }
	if err := g.remote.fetchFor(ctx, needs.Policy, judge); err != nil {
		g.warn("the remote's receipts are not fetched", err)
	}
	report, _, err := g.engine.Gate(ctx, needs.Policy, needs.Change, g.Ran)
	g.relied = g.relied || report.Sessions > 0
	return report, err
}

// bringsCommits reports whether none of the remote's branches has the commit.
// A tag on one that is there, such as an old release, adds nothing to judge.
func (g *pushGate) bringsCommits(tip git.Commit) (bool, error) {
	revs := []string{string(tip.ID)}
	for _, id := range g.theirs {
		revs = append(revs, "^"+string(id))
	}
	fresh, err := g.repo.RevList(revs, "--ignore-missing", "--max-count=1")
	return len(fresh) > 0, err
}

func (g *pushGate) warn(what string, err error) {
	g.report.Warnings = append(g.report.Warnings, warning(what, err))
}

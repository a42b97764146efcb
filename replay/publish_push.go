package replay

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// maxPushes bounds the atomic pushes that may lose a race for a shard.
const maxPushes = 16

// gateAndPush takes a publication to PUBLISHED. After any failure of the push
// it asks the remote again, which tells a lost race or a lost answer from a refusal.
func (w *publish) gateAndPush(ctx context.Context, s *session) error {
	var last struct {
		branch exchange.Branch
		sent   git.Refs
		result git.Push
	}
	for pushes := 0; ; pushes++ {
		branch, contained, err := w.onRemote(ctx, s.repo())
		if err != nil {
			return err
		}
		if err := w.Remote.FetchAll(ctx); err != nil {
			return err
		}
		// Once pushed, the remote's tip is the change itself, and no judge of it.
		if !contained || !s.saved.Journal.Has(objects.GatePassed) {
			if err := w.gate(ctx, s, branch, contained); err != nil {
				return err
			}
		}
		shards, err := w.Remote.Unpushed()
		if err != nil {
			return err
		}
		sent := shards.Refs()
		if !contained {
			sent[w.ref] = w.commit.ID
		}
		if len(sent) > 0 {
			// The same push again would meet the same refusal.
			if branch == last.branch && maps.Equal(sent, last.sent) || pushes == maxPushes {
				return w.refusal(ctx, last.sent, last.result)
			}
			if last.result, err = w.Remote.PushAtomic(ctx, sent, s.variables()); err != nil {
				return err
			}
			if last.branch, last.sent = branch, sent; !last.result.OK() {
				if err := exchange.Pause(ctx, 50*time.Millisecond); err != nil {
					return err
				}
				continue
			}
			if err := w.confirm(ctx, s, shards); err != nil {
				return err
			}
		}
		s.add(objects.Published, objects.EventData{})
		if err := s.save(); err != nil {
			return err
		}
		if ledger := text.Count(len(shards), "shard") + " of the ledger"; contained {
			w.show(s, objects.Published, "the remote already had the commit, and lacked %s", ledger)
		} else {
			w.show(s, objects.Published, "the branch and %s, in one atomic push", ledger)
		}
		return nil
	}
}

// confirm records a push that went through. One that went to another address
// counts only if it shows where the readback will clone from.
func (w *publish) confirm(ctx context.Context, s *session, shards refs.Shards) error {
	if !w.Remote.PushesApart() {
		return w.Remote.Pushed(ctx, shards)
	}
	if _, contained, err := w.onRemote(ctx, s.repo()); !contained {
		return cmp.Or(err, w.Remote.NotShown(w.ref))
	}
	return w.Remote.ReadBack(ctx, shards)
}

// judge returns the branch as the gate is to see it. If the commit is on it
// already, that is as it was before: a change that weakens the policy must not
// become its own judge by failing once.
func (w *publish) judge(ctx context.Context, s *session, branch exchange.Branch, contained bool) (exchange.Branch, error) {
	if contained {
		base, err := w.formerBase(s)
		if err != nil {
			return branch, err
		}
		return exchange.Branch{Trusted: base, Default: branch.Default}, w.obtain(ctx, s, base)
	}
	w.base = cmp.Or(w.base, branch.Trusted)
	if branch.Tip == "" {
		return branch, nil
	}
	forward, err := s.repo().IsAncestor(branch.Tip, w.commit.ID)
	if err == nil && !forward {
		err = objects.Refuse(objects.RemoteMoved, "%s has moved on to %s, which %s does not contain; nothing was published",
			w.target(), branch.Tip.Short(), w.commit.ID.Short()).Then("git pull --rebase, and publish the result")
	}
	return branch, err
}

// formerBase returns what a commit that the remote already has is judged by: the
// base of an earlier attempt's gate, or else the first that this session saw, or
// else, for want of any other, the commit itself.
func (w *publish) formerBase(s *session) (objects.ID, error) {
	tips, err := s.Store.Tips(s.id.Shard())
	if err != nil {
		return "", err
	}
	evidence, err := s.Reader(nil).Key(tips, s.request.Key)
	if err != nil {
		return "", err
	}
	for _, earlier := range evidence.Sessions {
		if gate := earlier.Journal.Find(objects.GatePassed).Data.Gate; gate != nil && earlier.Err == nil && earlier.Revocation == nil {
			return gate.Base, nil
		}
	}
	return cmp.Or(w.base, w.commit.ID), nil
}

// obtain fetches a commit that a journal names, if this repository lacks it.
func (w *publish) obtain(ctx context.Context, s *session, commit objects.ID) error {
	if commit == "" {
		return nil
	} else if _, present := s.repo().Lookup(string(commit)); present {
		return nil
	}
	return w.Remote.FetchCommits(ctx, string(commit))
}

// gate runs the required checks that lack receipts, applies the gate, and
// journals what satisfied it.
func (w *publish) gate(ctx context.Context, s *session, branch exchange.Branch, contained bool) error {
	branch, err := w.judge(ctx, s, branch, contained)
	if err != nil {
		return err
	}
	policy, change, err := branch.Terms(s.repo(), w.commit)
	if err != nil {
		return err
	}
	report, gate, err := s.Gate(ctx, policy, change, nil)
	if err != nil {
		return err
	}
	for _, problem := range report.Problems[min(1, len(report.Problems)):] {
		s.notice("%s: %s", problem.Code, problem.Cause)
	}
	if err := report.Err(); err != nil {
		return err
	}
	gate.Base = branch.Trusted
	if last := s.saved.Journal.Find(objects.GatePassed).Data.Gate; last != nil && last.SHA256 == gate.SHA256 && last.Base == gate.Base {
		return nil
	}
	if s.add(objects.GatePassed, objects.EventData{Gate: gate}); !s.hasRoom(objects.MaxRecord) {
		return s.journalFull()
	}
	if err := s.save(); err != nil {
		return err
	}
	w.show(s, objects.GatePassed, "%s, gate SHA-256 %s", text.Count(len(gate.Checks()), "required check"), gate.SHA256)
	return nil
}

// refusal names the cause of an atomic push that changed nothing.
func (w *publish) refusal(ctx context.Context, sent git.Refs, result git.Push) error {
	// The server gives this status to the refs that it would have taken by themselves.
	culprits := maps.Clone(result.Rejected)
	maps.DeleteFunc(culprits, func(_ string, r git.Rejection) bool { return strings.Contains(r.Reason, "atomic push fail") })
	if len(culprits) > 0 {
		result.Rejected = culprits
	}
	switch rejection := result.Rejected[w.ref]; {
	case rejection.ByServer:
		var reasons []string
		for _, name := range slices.Sorted(maps.Keys(result.Rejected)) {
			reasons = append(reasons, name+": "+result.Rejected[name].Reason)
		}
		return objects.Refuse(objects.BranchRefused, "the server refused the push to %s, as it does for a protected branch; nothing was published", w.target()).
			With(strings.TrimSpace(result.Said + "\n" + text.List(reasons))).Then("meet the server's rule, or publish to another branch with --branch NAME")
	case len(result.Rejected) > 0:
		return w.Remote.Refusal(result)
	}
	switch atomic, plain := w.Remote.Accepts(ctx, sent); {
	case atomic:
		return objects.Refuse(objects.BranchRefused, "the push to %s was stopped, by a pre-push hook or a lost connection; nothing was published", w.target()).
			With(result.Said).Then("mend what Git reports above")
	case plain:
		return objects.Refuse(objects.AtomicUnsupported, "%s does not support atomic pushes, so branch and ledger cannot go together; nothing was published", w.Remote.Name).
			Then("have the server set receive.advertiseAtomic, or use git push and git pncc push")
	}
	return w.Remote.Refusal(result)
}

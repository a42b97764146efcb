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
)

// maxPushes bounds the atomic pushes that may lose a race for a shard.
const maxPushes = 16

// gateAndPush takes a publication to PUBLISHED. After any failure of the push
// it asks the remote again, which tells a lost race or a lost answer from a refusal.
func (w *publish) gateAndPush(ctx context.Context, s *session) error {
	var lastSent git.Refs
	var result git.Push
	for pushes := 0; ; pushes++ {
		branch, contained, err := w.onRemote(ctx, s.repo())
		if err != nil {
			return err
		}
		if err := w.Remote.FetchAll(ctx); err != nil {
			return err
		}
		// Once pushed, the remote's tip is the change itself, and no judge of it.
		pushed := contained && s.saved.Journal.Has(objects.GatePassed)
		if !pushed {
			if err := w.gate(ctx, s, branch); err != nil {
				return err
			}
		}
		shards, err := w.Remote.Unpushed()
		if err != nil {
			return err
		}
		sent := shards.Refs()
		if !pushed {
			sent[w.ref] = w.commit.ID
		}
		if len(sent) > 0 {
			// The same push again would meet the same refusal.
			if maps.Equal(sent, lastSent) || pushes == maxPushes {
				return w.refusal(ctx, sent, result)
			}
			if result, err = w.Remote.PushAtomic(ctx, sent, s.variables()); err != nil {
				return err
			}
			if lastSent = sent; !result.OK() {
				if err := exchange.Pause(ctx, 50*time.Millisecond); err != nil {
					return err
				}
				continue
			}
			if err := w.Remote.Pushed(ctx, shards); err != nil {
				return err
			}
		}
		s.add(objects.Published, objects.EventData{})
		if err := s.save(); err != nil {
			return err
		}
		w.show(s, objects.Published, "the branch and %s of the ledger, in one atomic push", text.Count(len(shards), "shard"))
		return nil
	}
}

// gate runs the required checks that lack receipts, applies the gate, and
// journals what satisfied it.
func (w *publish) gate(ctx context.Context, s *session, branch exchange.Branch) error {
	if branch.Tip != "" {
		if forward, err := s.repo().IsAncestor(branch.Tip, w.commit.ID); err != nil || !forward {
			return cmp.Or[error](err, objects.Refuse(objects.RemoteMoved, "%s has moved on to %s, which %s does not contain",
				w.target(), branch.Tip.Short(), w.commit.ID.Short()).Then("git pull --rebase, and publish the result"))
		}
	}
	policy, err := branch.Policy(s.repo(), w.commit)
	if err != nil {
		return err
	}
	report, gate, err := s.Gate(ctx, policy, branch.Change(w.commit), nil)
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

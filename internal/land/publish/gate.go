package publish

import (
	"cmp"
	"context"

	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// branchBefore returns the branch as the gate is to see it. If the commit is on it
// already, that is as it was before: a change that weakens the policy must not
// become its own judge by failing once.
func (w *publisher) branchBefore(
	ctx context.Context, key objects.Key, branch gate.Destination, contained bool,
) (gate.Destination, error) {
	if contained {
		base, err := w.formerBase(key)
		if err != nil {
			return branch, err
		}
		before := gate.Destination{Ref: w.ref, Trusted: base}
		before.Default, before.DefaultBranch = branch.Default, branch.DefaultBranch
		return before, w.obtain(ctx, base)
	}
	w.base = cmp.Or(w.base, branch.Trusted)
	if branch.Tip == "" {
		return branch, nil
	}
	forward, err := w.store.Repo.IsAncestor(branch.Tip, w.commit.ID)
	if err == nil && !forward {
		const cause = "%s has moved on to %s, which %s does not contain; nothing was published"
		err = objects.Refuse(objects.RemoteMoved, cause, w.target(), branch.Tip.Short(), w.commit.ID.Short()).
			Then("%s", w.store.Repo.PullAdvice(w.remote.Name, w.ref, branch.Tip))
	}
	return branch, err
}

// formerBase returns what a commit that the remote already has is judged by: the
// base of an earlier attempt's gate, or else the first that this session saw, or
// else, for want of any other, the commit itself.
func (w *publisher) formerBase(key objects.Key) (objects.ID, error) {
	tips, err := w.store.Tips(key.Shard())
	if err != nil {
		return "", err
	}
	evidence, err := verify.Reader{Store: w.store}.Key(tips, key)
	if err != nil {
		return "", err
	}
	for _, earlier := range evidence.Sessions {
		passed := earlier.Journal.Find(objects.GatePassed).Data.Gate
		if passed != nil && earlier.Err == nil && earlier.Revocation == nil {
			return passed.Base, nil
		}
	}
	return cmp.Or(w.base, w.commit.ID), nil
}

// obtain fetches a commit that a journal names, if this repository lacks it.
func (w *publisher) obtain(ctx context.Context, commit objects.ID) error {
	if commit == "" {
		return nil
	}
	if _, present := w.store.Repo.Lookup(string(commit)); present {
		return nil
	}
	return w.remote.FetchCommits(ctx, string(commit))
}

// pack finds the captures and notes that go with the commit.
func (w *publisher) pack(branch gate.Destination) (*capture.Parcel, error) {
	push := capture.Push{Tips: git.Refs{w.ref: w.commit.ID}, Theirs: git.Refs{}}
	if main := cmp.Or(branch.Default, branch.Trusted); main != "" && main != w.commit.ID {
		push.Theirs = git.Refs{"HEAD": main, cmp.Or(branch.DefaultBranch, w.ref): main}
		push.Known = []objects.ID{main}
	}
	return capture.Pack(w.store, push)
}

// passGate runs the required checks that lack receipts, applies the gate, and
// journals what satisfied it.
func (w *publisher) passGate(ctx context.Context, j *journal.Journal, branch gate.Destination, contained bool) error {
	branch, err := w.branchBefore(ctx, j.Request.Key, branch, contained)
	if err != nil {
		return err
	}
	needs, err := gate.Decide(w.store.Repo, gate.Push(branch, w.commit))
	if err := cmp.Or(err, needs.Unfit); err != nil {
		return err
	}
	needs.Change.Base = branch.Trusted
	if err := capture.Finish(w.store); err != nil {
		w.notice.Warn("a commit has no capture", err)
	}
	report, record, err := w.runGate(ctx, needs.Policy, needs.Change)
	if err != nil {
		return err
	}
	for _, problem := range verify.Fold(report.Problems)[min(1, len(report.Problems)):] {
		w.notice.Say("%s: %s", problem.Code, problem.Cause)
	}
	if len(report.Problems) > 0 && !contained {
		receiver := gate.Receiver{Refs: git.Refs{"HEAD": cmp.Or(branch.Default, branch.Trusted)}}
		receiver.AdviseOpenBranch(w.store.Repo, w.remote.Name, w.commit.ID, report.Problems[:1])
	}
	if err := report.Err(); err != nil {
		return err
	}
	parcel, err := w.pack(branch)
	if err != nil {
		return err
	}
	if parcel.Trimmed { // The record must list the receipts that are sent.
		report, record, err = w.runGate(ctx, needs.Policy, needs.Change)
		if err := cmp.Or(err, report.Err()); err != nil {
			return err
		}
	}
	if err := parcel.Send(w.notice.Warn); err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		w.notice.Warnf("%s: %s", warning.Code, warning.Cause)
	}
	last := j.Saved.Journal.Find(objects.GatePassed).Data.Gate
	if last != nil && last.SHA256 == record.SHA256 && last.Base == record.Base {
		return nil
	}
	if err := j.SaveGate(record); err != nil {
		return err
	}
	w.show(objects.GatePassed, "%s, gate SHA-256 %s", text.Count(len(record.Checks()), "required check"), record.SHA256)
	return nil
}

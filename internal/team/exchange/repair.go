package exchange

import (
	"context"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// repairHere mends this clone's ledger, so that it is fit to mend the remote's.
func (r *Remote) repairHere(ctx context.Context, t *transfer, theirs refs.Shards) error {
	if err := r.refetch(ctx, t, shardsIn(theirs)); err != nil {
		return err
	}
	if err := r.removeBrokenRefs(t); err != nil {
		return err
	}
	if err := r.forgetUnusable(); err != nil {
		return err
	}
	// What we once saw on the remote may be all that is left of it.
	if _, _, err := r.unpushed(&transfer{repair: true}, nil); err != nil {
		return err
	}
	v, err := r.look(nil)
	if err != nil {
		return err
	}
	for _, shard := range shardsIn(v.ours) {
		tip, err := r.mend(t, shard, v.seen[shard], v.ours[shard])
		if err != nil {
			t.refuse(shard, objects.AsRefusal(err).Then(
				"%s cannot mend that: restore it from a backup, "+
					"or give up what only this clone holds there with git update-ref -d %s",
				r.Name, refs.Ledger(shard)))
			continue
		}
		if tip == v.ours[shard] {
			continue
		}
		if err := r.store.Update(git.Update{Name: refs.Ledger(shard), Old: v.ours[shard], New: tip}); err != nil {
			return err
		}
	}
	return nil
}

// refetch fetches every object of the shards again, which replaces the damaged ones.
func (r *Remote) refetch(ctx context.Context, t *transfer, shards []objects.Shard) error {
	if len(shards) == 0 {
		return nil
	}
	r.progress("fetching the whole ledger again from " + r.Name)
	return r.fetchApart(ctx, t, shards, func(shards []objects.Shard) error {
		return r.Refetch(ctx, lists.Map(shards, refs.Ledger)...)
	})
}

// removeBrokenRefs deletes the refs that cannot be read, which Git cannot replace.
func (r *Remote) removeBrokenRefs(t *transfer) error {
	listed, err := r.store.Repo.Refs(refs.LedgerPrefix, refs.RemotesPrefix, r.stagingPrefix())
	if err != nil {
		return err
	}
	maps.DeleteFunc(listed, func(_ string, id objects.ID) bool { return id != "" })
	if err := r.store.Delete(listed); err != nil {
		return err
	}
	for _, shard := range shardsIn(refs.ShardsOf(listed, refs.LedgerPrefix)) {
		t.warn(objects.Refuse(objects.ObjectCorrupt,
			"the ref %s could not be read, and now holds what %s has; "+
				"a receipt that was never pushed is no longer in it", refs.Ledger(shard), r.Name).
			Then("git fsck --lost-found lists the commits that no ref names"))
	}
	return nil
}

// forgetUnusable deletes our note of each shard of the remote that cannot be
// used. The first release took such shards in.
func (r *Remote) forgetUnusable() error {
	v, err := r.look(nil)
	if err != nil {
		return err
	}
	var deletions []git.Update
	for shard, seen := range v.seen {
		if r.store.CheckShard(shard, "", seen) != nil {
			deletions = append(deletions, git.Update{Name: r.seenRef(shard), Old: seen})
		}
	}
	return r.store.Update(deletions...)
}

// mend returns a commit of our shard that holds all that the shard ever held.
// It holds nothing that is no part of a ledger, and nothing that Git cannot send.
// It is empty if the ref was no commit.
func (r *Remote) mend(t *transfer, shard objects.Shard, seen, tip objects.ID) (objects.ID, error) {
	var err error
	if fault := r.store.CheckShard(shard, "", tip); fault != nil {
		unusable := tip
		if tip, err = r.rebuild(shard, unusable, seen); err != nil {
			return "", err
		}
		t.warn(setAside(fault, unusable))
	}
	if tip == "" {
		return "", nil
	}
	if tip, err = r.restoreLost(shard, tip); err != nil {
		return "", err
	}
	return r.withoutUnsendable(t, shard, seen, tip)
}

// rebuild returns a commit to take the place of a value that CheckShard refuses.
// It holds what good holds, and every proven record in that value's history.
func (r *Remote) rebuild(shard objects.Shard, unusable, good objects.ID) (objects.ID, error) {
	commit, noCommit := r.store.Repo.Resolve(string(unusable))
	if noCommit != nil {
		return good, nil //nolint:nilerr // a blob or a tree has no history
	}
	tip, err := r.store.Supersede(commit, good)
	if err != nil {
		return "", err
	}
	if tip, err = r.restoreLost(shard, tip); err != nil {
		return "", err
	}
	return tip, r.store.CheckShard(shard, "", tip)
}

// setAside tells the user that a value was replaced, and why.
func setAside(fault error, unusable objects.ID) *objects.Refusal {
	cause := objects.AsRefusal(fault)
	return objects.Refuse(cause.Code, "%s; the repair has replaced %s, and kept the proven records of its history",
		cause.Cause, unusable.Short())
}

// restoreLost puts back every proven record that the shard has ever held, and
// drops what is no part of a ledger.
func (r *Remote) restoreLost(shard objects.Shard, tip objects.ID) (objects.ID, error) {
	// A mark's signature can be proven only once the mark is back, so it takes a second pass.
	for range 2 {
		losses, err := r.prunesIn(shard, tip).EverLost(tip)
		if err != nil {
			return "", err
		}
		if len(losses) == 0 {
			break
		}
		lost := lists.Map(losses, func(loss verify.Loss) refs.Change { return loss.Change })
		if tip, err = r.store.Restore(tip, lost); err != nil {
			return "", err
		}
	}
	// A union leaves strays out.
	tip, fresh, err := r.store.Union(shard, "", tip, refs.Cut{}, nil)
	if err != nil {
		return "", err
	}
	return tip, r.store.Write(fresh)
}

// withoutUnsendable rebuilds our additions on the remote's commit if one of them
// is damaged, because that would stop every push of the shard. It leaves out only
// a session that has been revoked, so that no request runs again unasked.
func (r *Remote) withoutUnsendable(t *transfer, shard objects.Shard, seen, tip objects.ID) (objects.ID, error) {
	report, err := r.prove(refs.Shards{shard: seen}, refs.Shards{shard: tip})
	isNoDamage := func(f verify.Finding) bool { return f.Code != objects.ObjectCorrupt }
	revoked := slices.DeleteFunc(report.Warnings, isNoDamage)
	if err != nil || len(revoked) == 0 {
		return tip, err
	}
	// This is the way back, so each old entry is ours.
	changes, err := r.store.Diff(tip, seen)
	if err != nil {
		return "", err
	}
	t.report.Warnings = append(t.report.Warnings, revoked...)
	return r.store.Restore(seen, slices.DeleteFunc(changes, func(c refs.Change) bool {
		key := c.Path.Key(shard)
		isAboutIt := func(f verify.Finding) bool { return f.Session == c.Path.Session(key) }
		return key != "" && slices.ContainsFunc(revoked, isAboutIt)
	}))
}

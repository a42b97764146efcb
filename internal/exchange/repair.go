package exchange

import (
	"context"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// repair mends this clone, so that the exchange that follows can mend the remote.
func (r *Remote) repair(ctx context.Context, m *merge) error {
	r.progress("fetching the whole ledger again from " + r.Name)
	if err := r.Refetch(ctx, refs.LedgerPrefix); err != nil {
		return err
	}
	if err := r.removeBrokenRefs(m); err != nil {
		return err
	}
	// What we saw there may be all that is left of it.
	if _, _, err := r.unpushed(nil, &merge{repair: true}); err != nil {
		return err
	}
	v, err := r.look(nil)
	if err != nil {
		return err
	}
	for _, shard := range union(v.ours) {
		tip, err := r.mend(shard, v.seen[shard], v.ours[shard], m)
		if err != nil {
			m.refuse(shard, objects.AsRefusal(err).Then(
				"%s does not have that either: restore it from a backup, or give up what only this clone holds there with git update-ref -d %s",
				r.Name, refs.Ledger(shard)))
		} else if tip != v.ours[shard] {
			if err := r.store.Update(git.Update{Name: refs.Ledger(shard), Old: v.ours[shard], New: tip}); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeBrokenRefs deletes the refs that name nothing, which stop every fetch.
func (r *Remote) removeBrokenRefs(m *merge) error {
	listed, err := r.store.Repo.Refs(refs.LedgerPrefix, refs.RemotesPrefix, r.stagingPrefix())
	if err != nil {
		return err
	}
	maps.DeleteFunc(listed, func(_ string, id objects.ID) bool { return id != "" })
	for name := range listed {
		if err := r.store.Repo.RemoveBrokenRef(name); err != nil {
			return err
		}
	}
	for _, shard := range union(refs.ShardsOf(listed, refs.LedgerPrefix)) {
		m.report.Warnings = append(m.report.Warnings, verify.Finding{Refusal: objects.Refuse(objects.ObjectCorrupt,
			"the ref %s could not be read, and now holds what %s has; a receipt that was never pushed is no longer in it", refs.Ledger(shard), r.Name).
			Then("git fsck --lost-found lists the commits that no ref names")})
	}
	return nil
}

// mend returns a commit of the shard that holds all that it ever held, nothing
// that is no part of a ledger, and nothing that Git cannot send.
func (r *Remote) mend(shard objects.Shard, seen, tip objects.ID, m *merge) (objects.ID, error) {
	losses, err := verify.Shard{Store: r.store, Name: shard, Tip: tip}.EverLost(tip)
	if err != nil {
		return "", err
	}
	if len(losses) > 0 {
		var lost []refs.Change
		for _, loss := range losses {
			lost = append(lost, loss.Change)
		}
		if tip, err = r.store.Restore(tip, lost); err != nil {
			return "", err
		}
	}
	tip, fresh, err := r.store.Union(shard, "", tip, nil) // a union leaves strays out
	if err == nil {
		err = r.store.Write(fresh)
	}
	if err != nil {
		return "", err
	}
	return r.withoutUnsendable(shard, seen, tip, m)
}

// withoutUnsendable rebuilds our additions on the remote's commit if one of them
// is damaged, which would stop every push of the shard. It leaves out only a
// session that has been revoked, so that no request runs again unasked.
func (r *Remote) withoutUnsendable(shard objects.Shard, seen, tip objects.ID, m *merge) (objects.ID, error) {
	report, err := r.prove(refs.Shards{shard: seen}, refs.Shards{shard: tip})
	revoked := slices.DeleteFunc(report.Warnings, func(f verify.Finding) bool { return f.Code != objects.ObjectCorrupt })
	if err != nil || len(revoked) == 0 {
		return tip, err
	}
	changes, err := r.store.Diff(tip, seen) // the way back, so each old entry is ours
	if err != nil {
		return "", err
	}
	m.report.Warnings = append(m.report.Warnings, revoked...)
	return r.store.Restore(seen, slices.DeleteFunc(changes, func(c refs.Change) bool {
		key := c.Path.Key(shard)
		return key != "" && slices.ContainsFunc(revoked, func(f verify.Finding) bool { return f.Session == c.Path.Session(key) })
	}))
}

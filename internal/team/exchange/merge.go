package exchange

import (
	"errors"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A transfer holds the options and the outcome of one exchange with a remote.
// A shard that cannot be exchanged is noted here, and the others go on.
type transfer struct {
	// repair merges a shard even if the remote has lost or changed a record.
	repair bool
	// prove proves all that comes in. Without it, each lookup proves its own key.
	prove bool
	// optional gives up at the first push that the remote does not answer.
	optional bool
	// pruning is set if this clone has made the prune that it follows, and so holds nothing back.
	pruning bool

	report  verify.Report
	updated []objects.Shard
	refused map[objects.Shard]error
}

// refuse leaves a shard out of the rest of the transfer.
func (t *transfer) refuse(shard objects.Shard, err error) {
	if t.refused == nil {
		t.refused = map[objects.Shard]error{}
	}
	t.refused[shard] = err
}

func (t *transfer) isRefused(shard objects.Shard) bool { return t.refused[shard] != nil }

func (t *transfer) refusedShards() []objects.Shard { return slices.Sorted(maps.Keys(t.refused)) }

// findings says why each refused shard was refused.
func (t *transfer) findings() []verify.Finding {
	var findings []verify.Finding
	for _, shard := range t.refusedShards() {
		findings = append(findings, verify.Finding{Refusal: objects.AsRefusal(t.refused[shard])})
	}
	return findings
}

// err returns why the first of the refused shards was refused.
func (t *transfer) err() error { return t.errAmong(t.refusedShards()) }

func (t *transfer) errAmong(shards []objects.Shard) error {
	for _, shard := range shards {
		if t.isRefused(shard) {
			return t.refused[shard]
		}
	}
	return nil
}

func (t *transfer) warn(warning *objects.Refusal) {
	t.report.Warnings = append(t.report.Warnings, verify.Finding{Refusal: warning})
}

// merge merges theirs into the ledger and records it as seen. The further
// updates are made in the same transaction. It changes v.ours to match the ledger.
//
// A crash can leave a shard seen and not merged. That is safe, because what we
// have seen is merged again before any push.
func (r *Remote) merge(t *transfer, v view, theirs refs.Shards, updates ...git.Update) error {
	var batch []objects.Object
	var pruned followed
	merged := refs.Shards{}
	for _, shard := range shardsIn(v.ours, v.seen, theirs) {
		if t.isRefused(shard) {
			continue
		}
		tip, fresh, err := r.mergeShard(shard, v, theirs[shard], t.repair, &pruned)
		if err != nil {
			t.refuse(shard, err)
			continue
		}
		batch = append(batch, fresh...)
		if tip != v.ours[shard] {
			merged[shard] = tip
			updates = append(updates, git.Update{Name: refs.Ledger(shard), Old: v.ours[shard], New: tip})
		}
		if theirs[shard] != v.seen[shard] {
			updates = append(updates, git.Update{Name: r.seenRef(shard), Old: v.seen[shard], New: theirs[shard]})
		}
	}
	if len(batch) > 0 {
		if err := r.store.Write(batch); err != nil {
			return err
		}
	}
	var report verify.Report
	if t.prove {
		var err error
		if report, err = r.prove(v.ours, merged); err != nil {
			return err
		}
	}
	if err := r.prepareToFollow(t, pruned); err != nil {
		return err
	}
	if err := r.store.Update(updates...); err != nil {
		return err
	}
	r.sayFollowed(t, pruned)
	maps.Copy(v.ours, merged)
	report.Sessions += t.report.Sessions
	t.report.Add(report)
	t.updated = append(t.updated, shardsIn(merged)...)
	return nil
}

// prove proves what the shards in after hold, and those in before do not.
func (r *Remote) prove(before, after refs.Shards) (verify.Report, error) {
	changes := map[objects.Shard][]refs.Change{}
	for shard, tip := range after {
		diff, err := r.store.Diff(before[shard], tip)
		if err != nil {
			return verify.Report{}, err
		}
		changes[shard] = diff
	}
	return verify.Reader{Store: r.store, Policy: r.Policy}.Additions(after, changes), nil
}

// mergeShard returns the union of our shard and theirs, and the objects that
// must be written for it. It notes in pruned what the union leaves out.
func (r *Remote) mergeShard(
	shard objects.Shard, v view, theirs objects.ID, repair bool, pruned *followed,
) (objects.ID, []objects.Object, error) {
	ours := v.ours[shard]
	seen := v.seen[shard]
	switch {
	case isBroken(v.ours, shard):
		return "", nil, refs.BrokenRef(refs.Ledger(shard))
	case isBroken(v.seen, shard) && theirs != "":
		return "", nil, refs.BrokenRef(r.seenRef(shard))
	}
	if theirs != seen && theirs != ours {
		if err := r.store.CheckShard(shard, seen, theirs); err != nil {
			return "", nil, r.onRemote(err)
		}
	}
	if theirs == seen && theirs == ours {
		return ours, nil, nil
	}
	prunes := r.prunesIn(shard, theirs)
	if theirs != seen && seen != "" && !repair {
		if err := r.requireNoLoss(shard, seen, theirs, prunes); err != nil {
			return "", nil, err
		}
	}
	// A plain "git fetch" may have made ours the same as theirs, with what was pruned.
	if ours == theirs && prunes.IsEmpty() {
		return ours, nil, nil
	}
	following, err := prunes.Follow(r.prunesIn(shard, ours), seen)
	if err != nil {
		return "", nil, err
	}
	if following.Doubt != nil && !repair {
		return "", nil, prunes.Refusal(*following.Doubt, r.Name)
	}
	var rewritten error
	tip, fresh, err := r.store.Union(shard, ours, theirs, following.Cut, func(c refs.Change) objects.Entry {
		better, rivals := verify.Shard{Store: r.store, Name: shard, Tip: ours}.Better(c)
		if !rivals {
			return better
		}
		if !repair {
			rewritten = verify.Loss{Change: c, Session: c.Path.Session(c.Path.Key(shard))}.Refusal(r.Name)
		}
		return c.Old
	})
	if err := errors.Join(err, rewritten); err != nil {
		return "", nil, err
	}
	pruned.add(shard, ours, following)
	return tip, fresh, nil
}

// requireNoLoss refuses a shard that has dropped or changed a record since we
// saw it, unless its prunes say so.
func (r *Remote) requireNoLoss(shard objects.Shard, seen, theirs objects.ID, prunes *verify.Prunes) error {
	changes, err := r.store.Diff(seen, theirs)
	if err != nil {
		return err
	}
	losses := verify.Shard{Store: r.store, Name: shard, Tip: seen}.Losses(prunes.Unexcused(changes))
	if len(losses) > 0 {
		return prunes.Refusal(losses[0], r.Name)
	}
	return nil
}

// onRemote says that a fault lies in the remote's ledger, and not in ours.
func (r *Remote) onRemote(err error) *objects.Refusal {
	cause := objects.AsRefusal(err)
	return objects.Refuse(cause.Code, "on %s, %s", r.Name, cause.Cause).Because(err).With(cause.Detail).
		Then("%s", r.repairCommand())
}

// repairCommand names the remote, which may not be the default one.
func (r *Remote) repairCommand() string { return "git pncc sync --repair " + text.Shell(r.Name) }

package e2e

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// observe reads what an operation has left. Nothing may be lost (G6), and what
// is new must be true and asked for, or the model could be talked into anything.
func (w modelWorld) observe(op modelOp, known modelRecords, standing []modelSession) {
	w.t.Helper()
	ledger, open := modelRead(w.at(op.clone), "refs/pncc/ledger"), modelRead(w.at(op.clone), "refs/pncc/open")
	all := ledger.with(open)
	w.requireKept(op.clone, w.ledger[op.clone], ledger)
	// A session whose command never started may vanish.
	started := maps.Clone(w.open[op.clone])
	maps.DeleteFunc(started, func(_ string, r modelRecord) bool { return !w.open[op.clone].has(r.Session, "ORGAN_ACTIVATED") })
	w.requireKept(op.clone, started, all)
	w.ledger[op.clone], w.open[op.clone] = ledger, open
	if op.remote || op.verb == modelSync {
		theirs := modelRead(w.at(modelRemote), "refs/pncc/ledger")
		w.requireKept(modelRemote, w.ledger[modelRemote], theirs)
		w.ledger[modelRemote], all = theirs, all.with(theirs)
	}

	stands := func(session string) bool {
		return slices.ContainsFunc(standing, func(s modelSession) bool { return s.id == session })
	}
	anew := op.verb == modelRetry || op.verb == modelForce
	for id, record := range all {
		if record.ID != "" {
			w.keys[record.ID] = record.Session[:16]
		}
		if _, old := known[id]; old {
			continue
		}
		if exit, ran := w.exits[record.Session]; record.isReceipt() && (!ran || exit != record.ExitCode) {
			w.t.Fatalf("G4: the receipt %+v says what did not happen", record)
		}
		if !anew && slices.ContainsFunc(record.Supersedes, stands) ||
			record.Type == "ABANDONED" && stands(record.Session) && !anew && op.verb != modelAbandon ||
			record.Type == "REVOKED" && op.verb != modelRevoke ||
			(record.Type == "PRUNED" || record.Type == "RESTARTED") && op.verb != modelPrune {
			w.t.Fatalf("G1: nobody asked for %+v", record)
		}
	}
}

func (w modelWorld) requireKept(name string, before, now modelRecords) {
	w.t.Helper()
	taken := now.taken()
	for id, record := range before {
		if _, kept := now[id]; !kept && !taken[record.entry] {
			w.t.Fatalf("G6: %s has lost %+v", name, record)
		}
	}
}

// requireRemembered requires that a command which ran has left the evidence that
// stops a second run, however git-pncc ended.
func (w modelWorld) requireRemembered(op modelOp, started []string) {
	w.t.Helper()
	for _, session := range started {
		if !w.ledger[op.clone].with(w.open[op.clone]).has(session, "ORGAN_ACTIVATED") {
			w.t.Fatalf("G1: session %s ran, and its clone does not know", session)
		}
		if op.remote && !w.ledger[modelRemote].has(session, "CLAIMED") {
			w.t.Fatalf("G1: session %s ran without a claim", session)
		}
	}
}

// requireAnswer requires the model's answer of a run that lived to give one.
func (w modelWorld) requireAnswer(op modelOp, end ending, want modelAnswer, standing []modelSession, started []string) {
	w.t.Helper()
	switch want {
	case modelStarts:
		if len(started) == 0 {
			w.t.Fatalf("want %s, but %v", want, end)
		}
		end.exits(op.exit).has("replayed=false", "session="+started[0])
	case modelReplays:
		i := slices.IndexFunc(standing, func(s modelSession) bool { return s.receipt == end.field("receipt_id") })
		if i < 0 {
			w.t.Fatalf("G4: want a replay of one of %+v, but %v", standing, end)
		}
		end.exits(w.exits[standing[i].id]).has("replayed=true")
	default:
		end.exits(125).has("code=" + string(want))
		return
	}
	if !w.ledger[op.clone][end.field("receipt_id")].isReceipt() {
		w.t.Fatalf("G6: the ledger lacks the receipt, though %v", end)
	}
}

// modelCorrupt empties the file of one record of a standing session, as a power
// cut does to one that was never synced. It returns what undoes that.
func modelCorrupt(p place, known modelRecords, standing []modelSession, pick int) (mend func()) {
	p.t.Helper()
	known = known.unpruned()
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(id string) bool { return known[id].Session != standing[0].id })
	id := ids[pick%len(ids)]
	p.loosen() // the record may have come in a pack
	path, saved := filepath.Join(p.dir, ".git/objects", id[:2], id[2:]), filepath.Join(p.root, "whole")
	if err := errors.Join(os.Rename(path, saved), os.WriteFile(path, nil, 0o444)); err != nil {
		p.t.Fatal(err)
	}
	return func() {
		if err := os.Rename(saved, path); err != nil {
			p.t.Fatal(err)
		}
	}
}

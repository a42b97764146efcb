package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestModelRandomHistory(t *testing.T) {
	t.Parallel()
	modelCheck(t, 1, 50)
}

type modelVerb string

const (
	modelRun     modelVerb = "run"
	modelRetry   modelVerb = "retry"
	modelForce   modelVerb = "force"
	modelAbandon modelVerb = "abandon"
	modelRevoke  modelVerb = "revoke"
	modelRecover modelVerb = "recover"
	modelSync    modelVerb = "sync"
	// modelPrune always names the remote.
	modelPrune modelVerb = "prune"
	// modelDamage is a run while one record that it needs is corrupt.
	modelDamage modelVerb = "damage"
)

var modelClones = []string{"a", "b", "c"}

// A modelOp is one command in one clone.
type modelOp struct {
	verb       modelVerb
	clone, job string
	remote     bool
	// exit is the command's, should it run. It is no part of the request, so the
	// receipts of two clones can disagree.
	exit int
	// dieAt is a crash point, or 0.
	dieAt int
	// pick chooses the session to mark, or the record to damage.
	pick int
}

// modelDraw draws evenly, where rapid.SampledFrom favours the first values.
func modelDraw[T any](t *rapid.T, values ...T) T { return rapid.Permutation(values).Draw(t, "")[0] }

func modelHistory(length int) *rapid.Generator[[]modelOp] {
	op := rapid.Custom(func(t *rapid.T) modelOp {
		op := modelOp{
			verb: modelDraw(t, modelRun, modelRun, modelRun, modelRun, modelRetry, modelRetry, modelForce, modelForce,
				modelAbandon, modelRevoke, modelRecover, modelSync, modelSync, modelDamage, modelPrune),
			clone: modelDraw(t, modelClones...), job: modelDraw(t, "x", "y"),
			remote: modelDraw(t, false, true), exit: modelDraw(t, 0, 3), pick: rapid.IntRange(0, 99).Draw(t, ""),
		}
		op.remote = op.remote || op.verb == modelPrune
		if op.verb == modelDamage {
			op.remote = false
		} else if modelDraw(t, false, true) {
			op.dieAt = 10*modelDraw(t, 0, 1, 2, 3, 4, 5, 6, 7, 8) + modelDraw(t, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
			if !op.remote { // there are about half as many points
				op.dieAt = (op.dieAt + 1) / 2
			}
		}
		return op
	})
	return rapid.SliceOfN(op, length, length)
}

// A modelWorld is three clones and their remote, and what is known to be in each.
type modelWorld struct {
	place
	ledger, open map[string]modelRecords
	// keys has the start of each job's session ids.
	keys map[string]string
	// exits has what the command of each session that ran has really ended with.
	exits map[string]int
	tally map[string]int
}

const modelRemote = "remote.git"

// modelCheck plays the history that a seed gives, and returns how often what happened.
func modelCheck(t *testing.T, seed, length int) map[string]int {
	repo := newRepo(t)
	// Objects stay loose, where the test can damage them.
	repo.sh("git config --global transfer.unpackLimit 100000 && git config --global maintenance.auto false && git config --global gc.auto 0")
	repo.sh("git clone -q --bare . ../remote.git && for clone in " + strings.Join(modelClones, " ") + "; do git clone -q ../remote.git ../$clone; done")
	w := modelWorld{repo, map[string]modelRecords{}, map[string]modelRecords{}, map[string]string{}, map[string]int{}, map[string]int{}}
	var story strings.Builder
	defer func() {
		if t.Failed() {
			t.Logf("the history of seed %d:\n%s", seed, &story)
		}
	}()
	for _, op := range modelHistory(length).Example(seed) {
		fmt.Fprintf(&story, "%+v\n", op)
		fmt.Fprintf(&story, "\t%s\n", strings.TrimSpace(w.play(op).stderr))
	}
	for _, clone := range slices.Concat(modelClones, modelClones) {
		w.play(modelOp{verb: modelSync, clone: clone})
	}
	for _, name := range append(modelClones, modelRemote) {
		w.at(name).pncc("verify", "--strict", "--allow-empty").exits(0)
	}
	crashNoLocks(w.place)
	return w.tally
}

// play carries out one operation, and checks it against the model.
func (w modelWorld) play(op modelOp) ending {
	here := w.at(op.clone).with("EXIT=" + strconv.Itoa(op.exit))
	known := w.ledger[op.clone].with(w.open[op.clone])
	if op.remote || op.verb == modelSync {
		known = known.with(w.ledger[modelRemote])
	}
	standing := known.standing(w.keys[op.job])
	args, want := w.command(op, standing), modelExpect(op.verb, standing)
	if op.verb == modelDamage && len(standing) > 0 {
		defer modelCorrupt(here, known, standing, op.pick)()
		want = "OBJECT_CORRUPT"
	}

	var end ending
	died := false
	if op.dieAt > 0 {
		end, died = crashAtPoint(here, op.dieAt, args)
	} else {
		end = here.pncc(args...)
	}
	started := crashExecutions(here)[len(w.exits):]
	if len(started) > 1 || len(started) == 1 && (args[0] != "run" || want != modelStarts) {
		w.t.Fatalf("G1: the command ran in %q, though the answer is %s: %v", started, want, end)
	}
	for _, session := range started {
		w.exits[session] = op.exit
	}
	if want == "OBJECT_CORRUPT" {
		w.tally[string(want)]++
		return end.exits(125).has("code=OBJECT_CORRUPT")
	}
	w.observe(op, known, standing)
	w.requireRemembered(op, started)

	switch {
	case died:
		w.tally["a death"]++
	case args[0] == "run":
		w.tally[string(want)]++
		w.requireAnswer(op, end, want, standing, started)
	case op.verb == modelSync:
		end.exits(0)
		if !maps.EqualFunc(w.ledger[op.clone], w.ledger[modelRemote], func(_, _ modelRecord) bool { return true }) {
			w.t.Fatal("G6: the ledgers differ after a sync")
		}
	case end.exit != 0:
		crashRequireClear(end, 0)
	case op.verb != modelRecover:
		mark := map[modelVerb]string{modelAbandon: "ABANDONED", modelRevoke: "REVOKED", modelPrune: "PRUNED"}[op.verb]
		if w.tally[mark]++; len(standing) > 0 && !w.ledger[op.clone].has(args[len(args)-1], mark) {
			w.t.Fatalf("there is no mark, though %v", end)
		}
	}
	return end
}

func (w modelWorld) command(op modelOp, standing []modelSession) []string {
	var flags []string
	if op.remote {
		flags = []string{"--remote", "origin"}
	}
	switch op.verb {
	case modelSync:
		return []string{"sync"}
	case modelRecover:
		return append([]string{"recover"}, flags...)
	case modelAbandon, modelRevoke, modelPrune:
		target := op.job
		if len(standing) > 0 {
			target = standing[op.pick%len(standing)].id
		}
		return slices.Concat([]string{string(op.verb), "--reason", "chosen at random"}, flags, []string{target})
	case modelRetry, modelForce:
		flags = append(flags, "--"+string(op.verb))
	}
	return crashRun(crashCount+"; exit $EXIT", append(flags, "--id", op.job)...)
}

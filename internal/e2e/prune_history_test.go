package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPruneRandomHistory(t *testing.T) {
	t.Parallel()
	playPrunes(t, 1, 9, "")
}

// A pruneWorld is a server and its clones, in which commands race with prunes. The
// order of a race is unknown, so it holds the outcome to invariants, where
// modelWorld knows each answer.
type pruneWorld struct {
	place
	clones map[string]place
	// contents are commits to check. No branch or tag of the server has them.
	contents []string
	// ever has each record that any ledger has held.
	ever  modelRecords
	tally map[string]int
}

// pruneScripts are what a clone may do. $N picks a job or a content.
var pruneScripts = map[string]string{
	"run": `git pncc run --no-wait --remote origin --id job$N --title ` + pruneCanary + `-job$N \
		-- sh -c "echo job$N >>\$WORK/count"`,
	"note":     `git pncc run --id "note-$CLONE-$STEP" -- true`,
	"pass":     `git pncc check --rev $CONTENT --policy HEAD`,
	"disprove": `touch "$WORK/broken"; git pncc check --force --rev $CONTENT --policy HEAD || :; rm -f "$WORK/broken"`,
	"approve":  `git pncc approve --rev $CONTENT --policy HEAD --waive test --reason "chosen at random"`,
	"revoke": `session=$(git pncc log --json --kind check --kind approve |
		grep -o '"session":"[^"]*' | cut -c12- | sed -n "$((N + 1))p")
		[ -z "$session" ] || git pncc revoke $session`,
	"sync":      `git pncc sync`,
	"push":      `git pncc push`,
	"repair":    `git pncc sync --repair`,
	"prune old": `git pncc prune --older-than 0 --remote origin`,
	"prune job": `git pncc prune job$N --remote origin`,
}

// A pruneOp is one script in one clone.
type pruneOp struct {
	script, clone string
	n             int
}

// pruneHistory draws steps, in each of which some clones act at the same time.
// The clone "away" pushes only at the start, and so misses every later prune.
func pruneHistory(steps int, withOld bool) *rapid.Generator[[][]pruneOp] {
	work := []string{"run", "run", "note", "pass", "pass", "disprove", "approve", "revoke", "sync", "sync", "push"}
	return rapid.Custom(func(t *rapid.T) (history [][]pruneOp) {
		for step := range steps {
			scripts := map[string][]string{
				"a":    append(work, "prune old", "prune old", "prune job", "prune job", "prune job"),
				"b":    append(work, "prune old", "prune old", "prune job", "prune job", "repair"),
				"away": {"note", "pass", "revoke"},
			}
			if step < steps/3 {
				scripts["away"] = work
			}
			if withOld {
				scripts["old"] = append(work, "repair", "repair")
			}
			var ops []pruneOp
			for _, clone := range slices.Sorted(maps.Keys(scripts)) {
				ops = append(ops, pruneOp{modelDraw(t, scripts[clone]...), clone, modelDraw(t, 0, 1, 2)})
			}
			history = append(history, ops)
		}
		return history
	})
}

// playPrunes plays the history that a seed gives. If oldRelease is set, it is the
// folder of a release that one more clone uses until the end.
func playPrunes(t *testing.T, seed, steps int, oldRelease string) map[string]int {
	w := newPruneWorld(t, oldRelease)
	for step, ops := range pruneHistory(steps, oldRelease != "").Example(seed) {
		var racers []*process
		for _, op := range ops {
			clone := w.clones[op.clone].with("CLONE="+op.clone, fmt.Sprint("STEP=", step)).
				with(fmt.Sprint("N=", op.n), "CONTENT="+w.contents[op.n])
			racers = append(racers, clone.command("sh", "-ec", pruneScripts[op.script]).start())
		}
		for i, racer := range racers {
			end := racer.wait()
			t.Logf("step %d, %+v: exit status %d\n%s", step, ops[i], end.exit, end.stderr)
			w.requireOrdinary(ops[i], end)
		}
		for _, name := range append(slices.Collect(maps.Keys(w.clones)), modelRemote) {
			maps.Copy(w.ever, modelRead(w.at(name), "refs/pncc/ledger"))
		}
	}

	// Everyone upgrades, and comes back.
	names := slices.Sorted(maps.Keys(w.clones))
	for _, name := range names {
		w.at(name).pncc("sync").exits(0)
	}
	w.at("a").pncc("prune", "--again", "--remote", "origin").exits(0)
	for _, name := range names {
		w.at(name).pncc("sync").exits(0)
		w.at(name).pncc("verify", "--strict", "--allow-empty").exits(0)
		if w.at(name).ledger() != w.at(modelRemote).ledger() {
			t.Fatalf("the ledger of %s differs from the server's", name)
		}
	}
	w.requireInvariants()
	return w.tally
}

func newPruneWorld(t *testing.T, oldRelease string) pruneWorld {
	repo := newRepo(t)
	repo.write(".pncc.toml", "version = 2\n[check.test]\nrun = 'test ! -e "+repo.root+"/broken'\n")
	repo.sh("git add -A && git commit -qm Policy && git clone -q --template= --bare . ../" + modelRemote)
	w := pruneWorld{place: repo, clones: map[string]place{}, ever: modelRecords{}, tally: map[string]int{}}
	for n := range 3 {
		w.contents = append(w.contents, repo.commitEdit(fmt.Sprint("echo ", n, " >content")))
	}
	for _, name := range []string{"a", "b", "away", "old"} {
		if name == "old" && oldRelease == "" {
			break
		}
		repo.sh("git clone -q --template= ../" + modelRemote + " ../" + name)
		repo.at(name).git("fetch", "-q", "../repo", "main:contents")
		w.clones[name] = repo.at(name)
	}
	if oldRelease != "" {
		w.clones["old"] = repo.at("old").with("PATH=" + oldRelease + ":" + repo.sh("echo $PATH"))
	}
	return w
}

// requireOrdinary allows only the failures that the script may meet in a whole ledger.
func (w pruneWorld) requireOrdinary(op pruneOp, end ending) {
	w.t.Helper()
	for _, event := range []string{"pncc: pruned", "left this ledger", "left out here", "REFUSED PRUNED"} {
		if strings.Contains(end.stderr, event) {
			w.tally[event]++
		}
	}
	allowed := map[string][]string{
		"run":       {"REFUSED PRUNED", "REFUSED LEASE_HELD"},
		"pass":      {"FAILED COMMAND_FAILED", "RECEIPT_CONFLICT"},
		"revoke":    {"WRONG_STATE"},
		"prune job": {"NOT_FOUND", "it is claimed"},
	}[op.script]
	isSaid := func(text string) bool { return strings.Contains(end.stderr, text) }
	// The old release refuses much of what a prune leaves.
	if end.exit != 0 && op.clone != "old" && !slices.ContainsFunc(allowed, isSaid) {
		w.t.Fatalf("%+v: %v", op, end)
	}
}

func (w pruneWorld) requireInvariants() {
	w.t.Helper()
	ran := crashExecutions(w.place)
	if len(slices.Compact(slices.Sorted(slices.Values(ran)))) != len(ran) {
		w.t.Fatalf("G1: a job started twice: %q", ran)
	}
	server := w.at(modelRemote)
	final := modelRead(server, "refs/pncc/ledger")
	taken := final.taken()
	withdrawn := map[string]bool{}
	for id, record := range w.ever {
		if _, kept := final[id]; kept == taken[record.entry] {
			w.t.Fatalf("G6: kept is %t for %+v, and so is whether a prune lists it", kept, record)
		}
		if record.Type == "APPROVED" && taken[record.entry] {
			w.t.Fatalf("a prune took the approval %s", record.Session)
		}
		for _, session := range record.Supersedes {
			withdrawn[session] = true
		}
		withdrawn[record.Session] = withdrawn[record.Session] || record.Type == "REVOKED"
	}
	for _, record := range final {
		stands := func(s modelSession) bool { return withdrawn[s.id] && !s.pruned }
		if slices.ContainsFunc(final.standing(record.Session[:16]), stands) {
			w.t.Fatalf("a session that was withdrawn counts again beside %+v", record)
		}
	}
	for n := range 3 {
		job := fmt.Sprint("job", n)
		isPruned := strings.Contains(w.at("a").pncc("inspect", "--json", job).stdout, `"verdict":"PRUNED"`)
		if isPruned && server.holds(pruneCanary+"-"+job) {
			w.t.Fatalf("the server still has the title of %s", job)
		}
	}
}

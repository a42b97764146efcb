package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/objects"
)

// memoryCap starts a script in which no process may have more than 256 MB of data.
const memoryCap = "ulimit -d 256000 && ulimit -s 512 && export GOMAXPROCS=2 && "

// capped runs a script under the memory cap, unless this build cannot start under it.
func (p place) capped(script string) ending {
	p.t.Helper()
	if os.Getenv("GORACE") == "" {
		script = memoryCap + script
	}
	return p.command("sh", "-c", script).start().wait()
}

// A blastSite is a remote on which the request "job" has run, and two clones.
type blastSite struct {
	origin place
	// first ran the job. The other has fetched nothing.
	first, other place
	// ref is the shard that holds the job.
	ref string
}

func newBlastSite(t *testing.T) blastSite {
	t.Helper()
	origin, clones := shareClones(t, 2)
	clones[0].pncc(shareRun(count)...).exits(0)
	return blastSite{origin, clones[0], clones[1], origin.git("for-each-ref", "--format=%(refname)", "refs/pncc/ledger")}
}

// plant writes a commit on top of the shard that holds the bomb and nothing else,
// and returns it. It moves no ref.
func (s blastSite) plant(in place, bomb tamper.Bomb) string {
	format := objects.Format(in.git("rev-parse", "--show-object-format"))
	root, pack := bomb.Pack(format, objects.Shard(filepath.Base(s.ref)))
	in.at("").write("bomb.pack", string(pack))
	in.sh(`git index-pack --stdin <"$WORK/bomb.pack"`)
	return in.git("commit-tree", "-p", s.ref, "-m", "Bomb", string(root))
}

// mended requires that the job replays in both clones, and that every ledger is whole.
func (s blastSite) mended(sessions int) {
	for _, clone := range []place{s.first, s.other} {
		clone.pncc("sync").exits(0)
	}
	for _, clone := range []place{s.first, s.other} {
		clone.pncc(shareRun(count)...).exits(0).has("replayed=true")
	}
	// A malformed tree stays in the history, where only "git fsck" minds it.
	s.origin.git("config", "fsck.duplicateEntries", "ignore")
	s.origin.capped("git pncc verify --strict --json").exits(0).has(fmt.Sprint("sessions=", sessions))
	s.origin.ran(1)
}

var bombs = map[string]tamper.Bomb{
	"keys share their sessions":   {Keys: 5000, Sessions: 5000},
	"sessions share a journal":    {Keys: 5000, Sessions: 1, Events: 10_000},
	"keys share their marks":      {Keys: 5000, Marks: 5000},
	"sessions share a large file": {Keys: 100, Sessions: 1, Events: 1, FileSize: 1 << 20},
	"a key has many large files":  {Keys: 1, Sessions: 4, Events: 13, FileSize: 1 << 20, Distinct: true},
	"marks belong to no key":      {Keys: 1, Marks: 10_000, FileSize: 10, Distinct: true},
	"the root is too large":       {Strays: 40_000},
}

// The sweep tries the other bombs.
func TestBlastAShardThatExpandsBlocksOnlyItself(t *testing.T) {
	t.Parallel()
	blocksOnlyItself(t, bombs["keys share their sessions"])
}

func blocksOnlyItself(t *testing.T, bomb tamper.Bomb) {
	s := newBlastSite(t)
	commit := s.plant(s.first, bomb)

	s.origin.pncc("hooks", "install", "--server").exits(0)
	s.first.capped("git push origin " + commit + ":" + s.ref).exits(1).says("LIMIT_EXCEEDED")
	// The hook guards only the ledger's own refs.
	s.first.git("push", "-q", "origin", commit+":refs/tmp/planted")
	s.origin.git("update-ref", s.ref, commit)

	s.other.capped("git pncc run --json --remote origin --id job -- true").exits(125).has("code=LIMIT_EXCEEDED")
	s.other.pncc("run", "--id", "elsewhere", "--", "true").exits(0)
	s.other.capped("git pncc sync --json").exits(1).has("code=LIMIT_EXCEEDED").says("git pncc sync --repair origin")
	if shards := s.origin.git("for-each-ref", "refs/pncc/ledger"); strings.Count(shards, "\n") != 1 {
		t.Fatalf("the other shard was not pushed:\n%s", shards)
	}
	s.origin.capped("git pncc verify --json").exits(1).has("sessions=1").says("LIMIT_EXCEEDED")
	s.origin.capped("git pncc log").says("LIMIT_EXCEEDED")

	// This clone never had the job. The repair finds it in the shard's history.
	s.other.capped("git pncc sync --repair origin").exits(0).says("the repair has replaced")
	s.mended(2)
}

// One commit can serve as every shard, so a problem for each stray would be 256 times as many.
func TestBlastTheStraysOfAShardAreOneProblem(t *testing.T) {
	t.Parallel()
	s := newBlastSite(t)
	s.origin.pncc("hooks", "install", "--server").exits(0)
	commit := s.first.sh(`blob=$(git hash-object -w --stdin </dev/null)
		git commit-tree -m Strays $(seq 400 | sed "s/^/100644 blob $blob\tx/" | git mktree)`)
	const ref, problem = "refs/pncc/ledger/00", `holds "x1" and 399 more, which are no part of a ledger`
	s.first.capped("git push origin "+commit+":"+ref).exits(1).says(problem, "refused for 1 problem")
	s.first.git("update-ref", ref, commit)
	s.first.pncc("verify", "--json").exits(1).has("problems.#=1").says(problem)
}

func TestBlastRepairKeepsWhatWasAddedOnTopOfABomb(t *testing.T) {
	t.Parallel()
	s := newBlastSite(t)
	s.origin.git("update-ref", s.ref, s.plant(s.origin, bombs["sessions share a journal"]))
	s.other.git("fetch", "-q", "origin", "refs/pncc/ledger/*:refs/pncc/ledger/*")
	neighbour := []string{"run", "--json", "--id", shareNeighbour, "--", "true"}
	s.other.pncc(neighbour...).exits(0)
	s.other.pncc("revoke", shareNeighbour, "--reason", "wrong").exits(0)
	s.other.pncc(append([]string{"run", "--retry"}, neighbour[1:]...)...).exits(0)

	s.other.capped("git pncc verify").exits(1).says("LIMIT_EXCEEDED", "sync --repair")
	s.other.capped("git pncc sync --repair").exits(0)
	s.mended(3)
	s.first.pncc(neighbour...).exits(0).has("replayed=true")
	s.first.pncc("log").exits(0)
	if log := s.first.pncc("log", "--json").exits(0); !strings.Contains(log.stdout, "REVOKED") {
		t.Fatalf("the revocation is lost: %v", log)
	}
}

func TestBlastTheHookRefusesARepairThatDropsARecord(t *testing.T) {
	t.Parallel()
	s := newBlastSite(t)
	s.origin.git("update-ref", s.ref, s.plant(s.origin, bombs["the root is too large"]))
	s.origin.pncc("hooks", "install", "--server").exits(0)
	s.other.git("fetch", "-q", "origin", s.ref)
	empty := s.other.sh("git commit-tree -p FETCH_HEAD -m Empty $(git mktree </dev/null)")
	s.other.capped("git push origin " + empty + ":" + s.ref).exits(1).says("LEDGER_REWRITTEN")
	s.other.capped("git push origin :" + s.ref).exits(1).says("LEDGER_REWRITTEN")
}

func TestBlastABadRefOnTheRemoteBlocksOnlyItself(t *testing.T) {
	t.Parallel()
	const blob = "$(echo junk | git hash-object -w --stdin)"
	for name, damage := range map[string]string{
		"a blob":                 "git update-ref $shard " + blob,
		"a large blob":           "git update-ref $shard $(head -c 20000000 /dev/zero | git hash-object -w --stdin)",
		"a tree":                 "git update-ref $shard $shard^{tree}",
		"a tag":                  "git tag -am Tag t $shard && git update-ref $shard refs/tags/t",
		"a malformed root":       "git update-ref $shard $(git commit-tree -p $shard -m Twice $(printf '100644 blob %s\\ta\\n' " + blob + " " + blob + " | git mktree))",
		"a very wide merge":      "git update-ref $shard $(git commit-tree $shard^{tree} -m Wide $(for n in $(seq 20); do echo -p $(git commit-tree $shard^{tree} -p $shard -m $n); done))",
		"a ref below it":         "git update-ref -d $shard && git update-ref $shard/x HEAD",
		"a blob at unused shard": "git update-ref refs/pncc/ledger/00 " + blob,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newBlastSite(t)
			s.origin.sh(shareFiles + damage)
			s.origin.pncc("hooks", "install", "--server").exits(0)
			s.other.pncc("run", "--id", "elsewhere", "--", "true").exits(0)
			s.other.pncc("run", "--id", shareNeighbour, "--", "true").exits(0)

			s.other.pncc("sync").exits(1).says("git pncc sync --repair origin")
			s.first.pncc("fetch").exits(1)
			s.first.pncc("run", "--json", "--id", "elsewhere", "--", "true").exits(0).has("replayed=true")

			s.first.pncc("sync", "--repair", "origin").exits(0)
			s.mended(3)
		})
	}
}

func TestBlastCommandsThatFetchAllNeedOnlyTheirOwnShards(t *testing.T) {
	t.Parallel()
	const junk = " $(echo junk | git hash-object -w --stdin)"
	s := newBlastSite(t)
	s.origin.sh("git update-ref refs/pncc/ledger/00" + junk)
	s.other.at("").write("tasks/one", "one")
	batch := []string{"batch", "--remote", "origin", "../tasks", "--", "true"}

	s.other.pncc("revoke", "job", "--reason", "wrong", "--remote", "origin").exits(0)
	s.other.pncc(batch...).exits(0)
	s.other.pncc("forget", "--older-than", "1h", "--remote", "origin").exits(0)

	s.origin.sh("for ref in $(git for-each-ref --format='%(refname)' refs/pncc/ledger); do git update-ref $ref" + junk + "; done")
	s.first.pncc(batch...).exits(1).says("git pncc sync --repair origin")
}

func TestBlastARepairThatIsRefusedNamesAnotherWay(t *testing.T) {
	t.Parallel()
	s := newBlastSite(t)
	s.origin.sh("git update-ref " + s.ref + " $(echo junk | git hash-object -w --stdin)")
	s.origin.write("hooks/update", "#!/bin/sh\nexit 1\n")
	s.first.pncc("sync", "--repair").exits(1).says("REMOTE_REFUSED", "git update-ref -d "+s.ref)
	s.origin.sh("rm hooks/update && git update-ref -d " + s.ref)
	s.first.pncc("sync", "--repair", "origin").exits(0)
	s.mended(1)
}

func TestBlastAShardThatGitCannotSendBlocksOnlyItself(t *testing.T) {
	t.Parallel()
	s := newBlastSite(t)
	s.first.pncc("run", "--remote", "origin", "--id", "elsewhere", "--", "true").exits(0)
	s.origin.sh(strings.Replace(shareFiles, "refs/pncc/ledger", s.ref, 1) + `rm "$(loose $blob)"`)

	s.other.pncc("sync").exits(1).says("cannot fetch "+s.ref, "git update-ref -d "+s.ref)
	s.other.pncc("run", "--json", "--id", "elsewhere", "--", "true").exits(0).has("replayed=true")
	s.other.pncc("sync", "--repair").exits(1).says("git update-ref -d " + s.ref)

	s.origin.git("update-ref", "-d", s.ref)
	s.first.pncc("sync", "--repair", "origin").exits(0)
	s.mended(2)
}

func TestBlastDamageHereBlocksOnlyItsShard(t *testing.T) {
	t.Parallel()
	const garbage = "echo garbage >"
	for name, c := range map[string]struct {
		damage  string
		refFile bool
	}{
		"a broken shard":          {garbage + ".git/$shard", true},
		"a shard with no object":  {`rm "$(loose $shard)"`, false},
		"a shard that is a blob":  {"git update-ref $shard $blob", false},
		"a damaged unpushed blob": {"spoil $blob garbage", false},
		"a broken open session":   {"mkdir -p .git/refs/pncc/open; " + garbage + ".git/refs/pncc/open/0000000000000000-00000000", true},
		"a broken note of remote": {"dir=.git/refs/pncc/remotes/$(ls .git/pncc | sed -n 's/^remote-//p'); mkdir -p $dir; " + garbage + "$dir/00", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.refFile && usesReftable() {
				t.Skip("reftable has no file for a ref")
			}
			origin, clones := shareClones(t, 2)
			clone := clones[0]
			clone.pncc("fetch").exits(0)
			clone.pncc("run", "--remote", "origin", "--id", "elsewhere", "--", "true").exits(0)
			clone.sh("git for-each-ref --format='delete %(refname)' refs/pncc | git update-ref --stdin")
			clone.pncc("run", "--id", "job", "--", "true").exits(0)
			clone.sh(shareFiles + c.damage)

			clone.pncc("run", "--json", "--remote", "origin", "--id", "elsewhere", "--", "true").exits(0).has("replayed=true")
			clone.pncc("run", "--id", "third", "--", "true").exits(0)
			clone.pncc("inspect", "third").exits(0)
			if log := clone.pncc("log"); !strings.Contains(log.stdout, "third") {
				t.Fatalf("want the sound sessions, but %v", log)
			}
			clone.pncc("sync")
			origin.pncc("verify", "--json").exits(0)
			origin.pncc("inspect", "third").exits(0)
		})
	}
}

func TestBlastTheHookRejectingOneShardStopsNoOther(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 1)
	origin.pncc("hooks", "install", "--server").exits(0)
	clone := clones[0]
	clone.pncc("run", "--id", "job", "--", "true").exits(0)
	clone.sh(shareFiles + `git cat-file blob $blob | sed 's/dev@example/ops@example/' | put $receipt`)
	clone.pncc("run", "--id", "elsewhere", "--", "true").exits(0)

	clone.pncc("push", "--json").exits(1).has("code=REMOTE_REFUSED").says("git pncc revoke")
	origin.pncc("verify", "--json").exits(0).has("sessions=1")
	clone.pncc("revoke", "job", "--reason", "edited").exits(0)
	clone.pncc("push").exits(0)
}

func TestShareDraftsNeverTravel(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 1)
	clone := clones[0]
	clone.git("config", "--add", "remote.origin.fetch", "+refs/pncc/*:refs/pncc/*")
	clone.git("config", "--add", "remote.origin.push", "refs/pncc/*:refs/pncc/*")
	clone.pncc("run", "--id", "job", "--", "true").exits(0)
	shard := clone.git("for-each-ref", "--format=%(objectname)", "refs/pncc/ledger")
	clone.git("update-ref", "refs/pncc/draft/ours", shard)
	clone.pncc("push").exits(0)
	origin.git("update-ref", "refs/pncc/draft/theirs", shard)

	clone.pncc("run", "--remote", "origin", "--share", "--id", "other", "--", "true").exits(0)
	clone.pncc("sync", "--repair").exits(0)
	for want, repo := range map[string]place{"ours": clone, "theirs": origin} {
		if got := repo.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/pncc/draft"); got != want {
			t.Errorf("%s has the drafts %q, want %q", repo.dir, got, want)
		}
	}
}

package e2e

import (
	"strings"
	"testing"
)

// shareFiles is a script's start that sets $shard to the only ledger ref, and
// $receipt and $blob to the path and id of its first receipt.
const shareFiles = `shard=$(git for-each-ref --format='%(refname)' refs/pncc/ledger)
receipt=$(git ls-tree -r --name-only $shard | grep receipt.json | head -n 1)
blob=$(git rev-parse $shard:$receipt)
loose() { echo "$(git rev-parse --git-path objects)/$(git rev-parse $1 | sed 's,..,&/,')"; }
spoil() { file=$(loose $1); rm -f "$file"; printf "$2" >"$file"; }
put() {
	export GIT_INDEX_FILE="$WORK/index"
	git read-tree $shard
	git update-index --add --cacheinfo "100644,$(git hash-object -w --stdin),$1"
	git update-ref $shard $(git commit-tree -p $shard -m Edit $(git write-tree))
}
`

// shareNeighbour is a request id whose key is in the same shard as that of "job".
const shareNeighbour = "neighbour-347"

func TestShareAnInvalidSessionBlocksOnlyItsKey(t *testing.T) {
	t.Parallel()
	for code, content := range map[string]string{
		"RECEIPT_MISMATCH": `git cat-file blob $blob | sed 's/dev@example/ops@example/'`,
		"LIMIT_EXCEEDED":   `dd if=/dev/zero bs=1048576 count=8 2>/dev/null`,
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			origin, clones := shareClones(t, 2)
			clones[0].pncc(shareRun(count)...).exits(0)
			origin.sh(shareFiles + content + " | put $receipt")

			fresh := clones[1]
			fresh.pncc("fetch", "--json").exits(1).has("problems.#=1", "problems.0.code="+code)
			fresh.pncc(shareRun(count)...).exits(125).has("code=" + code)
			fresh.pncc("run", "--remote", "origin", "--id", shareNeighbour, "--", "true").exits(0)
			if shards := origin.git("for-each-ref", "refs/pncc/ledger"); strings.Contains(shards, "\n") {
				t.Fatalf("the neighbour is in another shard:\n%s", shards)
			}
			fresh.pncc("sync").exits(0)

			// The clone that has it whole keeps it, and puts it back when asked.
			clones[0].pncc("sync", "--json").exits(1).has("code=LEDGER_REWRITTEN")
			clones[0].pncc("sync", "--repair").exits(0)
			fresh.pncc(shareRun(count)...).exits(0).has("replayed=true")
			fresh.pncc("verify", "--strict", "--json").exits(0).has("sessions=2")
			origin.ran(1)
		})
	}
}

func TestShareAStrayFileIsDropped(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 2)
	clones[0].pncc(shareRun(count)...).exits(0)
	origin.sh(shareFiles + "echo stray | put README")
	// The user's own fetch takes it in, where ours would leave it out.
	clones[1].git("fetch", "-q", "origin", "refs/pncc/ledger/*:refs/pncc/ledger/*")
	clones[1].pncc("verify").exits(1).says("RECORD_INVALID", "sync --repair")
	clones[0].pncc("verify", "--fetch", "--strict").exits(0)
	clones[1].pncc("sync", "--repair").exits(0)
	origin.pncc("verify", "--strict", "--json").exits(0).has("sessions=1")
}

func TestShareRepairMendsDamageHere(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{
		"garbled blob":   `spoil $blob garbage`,
		"empty tree":     `spoil $shard^{tree} ''`,
		"missing commit": `rm -f "$(loose $shard)"`,
		"garbled pack": `git repack -adfq --window=0; pack=$(ls .git/objects/pack/*.pack); chmod u+w $pack
			at=$(git show-index --object-format=$(git rev-parse --show-object-format) <${pack%pack}idx | grep $blob | cut -d' ' -f1)
			printf garbage | dd of=$pack bs=1 seek=$((at + 20)) conv=notrunc 2>/dev/null`,
		"ref file": `echo garbage >.git/$shard`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "ref file" && usesReftable() {
				t.Skip("reftable has no file for a ref")
			}
			origin, clones := shareClones(t, 1)
			clone := clones[0]
			clone.pncc(shareRun(count)...).exits(0)
			clone.sh(shareFiles + damage)
			clone.pncc("run", "--id", "unpushed", "--", "true").exits(0)
			clone.pncc("run", "--json", "--id", "job", "--", "sh", "-c", count).exits(125).has("code=OBJECT_CORRUPT")
			clone.pncc("sync", "--repair").exits(0)
			clone.pncc(shareRun(count)...).exits(0).has("replayed=true")
			clone.pncc("verify", "--json").exits(0).has("sessions=2")
			origin.pncc("verify", "--strict", "--json").exits(0).has("sessions=2")
			origin.ran(1)
		})
	}
}

func TestShareDamageThatWasNeverPushed(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 1)
	clone := clones[0]
	clone.pncc("run", "--id", "job", "--", "sh", "-c", count).exits(0)
	clone.sh(shareFiles + "spoil $blob garbage")
	clone.pncc("run", "--id", shareNeighbour, "--", "true").exits(0)
	// The remote is not blamed, and no repair lets the request run again unasked.
	clone.pncc("sync", "--repair", "--json").exits(1).has("code=OBJECT_CORRUPT").says("git pncc revoke")
	clone.pncc(shareRun(count)...).exits(125).has("code=OBJECT_CORRUPT")
	clone.pncc("revoke", "job", "--reason", "damaged").exits(0)
	clone.pncc("push", "--json").exits(1).has("code=OBJECT_CORRUPT").says("sync --repair")
	clone.pncc("sync", "--repair").exits(0)
	origin.pncc("verify", "--strict", "--json").exits(0).has("sessions=1")
	origin.ran(1)
}

package refs

import "example.com/git-pncc/objects"

// Git stores an object once however often it is used, and compresses it. So a
// shard that is small on the wire can expand without end. These limits count a
// thing each time that it is used.
const (
	// maxShardEntries limits the sessions, marks and stray entries of a shard.
	maxShardEntries = 100_000
	// maxShardTrees limits the bytes of the trees that list them.
	maxShardTrees = 16 << 20

	// maxRepeats limits the trees and files of a shard that also occur in another
	// session or mark. A valid record names its session, so a valid shard has none.
	maxRepeats = 1000
	// maxRepeatedBytes limits the size of those files.
	maxRepeatedBytes = objects.MaxSession

	// maxMisfiled limits the strays of a shard, and the sessions and marks that do
	// not name the key that they lie under. A valid shard has none.
	maxMisfiled = 500
	// maxMisfiledBytes limits what is read to find that out.
	maxMisfiledBytes = objects.MaxSession

	// maxParents limits the parents of a commit. Ours have at most two.
	maxParents = 16

	// largeObjectsAtOnce is how many objects are read together if each may be of the largest size.
	largeObjectsAtOnce = 16

	// maxKeyEntries and maxKeyBytes limit the files of one key, which are all in
	// memory while the key is judged.
	maxKeyEntries = 100_000
	maxKeyBytes   = 3 * objects.MaxSession

	// refusalCost is what an object counts for if it is refused for its size.
	// It is never read, but refusing it takes a new Git process.
	refusalCost = objects.MaxRecord
)

// An allowance is how much more one piece of work may read.
type allowance struct {
	entries   int
	treeBytes int
	fileBytes int
}

// shardAllowance is for listing or comparing shards, which reads no file.
func shardAllowance() *allowance {
	return &allowance{entries: maxShardEntries, treeBytes: maxShardTrees}
}

// batchAllowance is for reading several keys at once. Each part of it is smaller
// than a key's or a session's, so what fits into it is within those limits too.
func batchAllowance() *allowance {
	return &allowance{entries: 20_000, treeBytes: maxTree, fileBytes: objects.MaxSession / 4}
}

// keyAllowance has room for two trees: the key's own, and that of its marks.
// The trees of its sessions count as files.
func keyAllowance() *allowance {
	return &allowance{entries: maxKeyEntries, treeBytes: 2 * maxTree, fileBytes: maxKeyBytes}
}

// sessionAllowance has room for the entries of any two trees: a session's and its journal's.
func sessionAllowance() *allowance {
	return &allowance{entries: maxKeyEntries, treeBytes: 2 * maxTree, fileBytes: objects.MaxSession}
}

func (a *allowance) exceeded() bool { return a.entries < 0 || a.treeBytes < 0 || a.fileBytes < 0 }

func shardTooLarge(where string) *objects.Refusal {
	return objects.Refuse(objects.LimitExceeded,
		"%s is over the limits of one ledger ref: %d records, "+
			"%d MiB for a tree, and %d MiB for the trees that list them",
		where, maxShardEntries, maxTree>>20, maxShardTrees>>20).Then(repairAdvice)
}

func tooManyRepeats(where string) *objects.Refusal {
	return objects.Refuse(objects.LimitExceeded,
		"%s uses the same trees or files for different records, past the limit of %d times or %d MiB",
		where, maxRepeats, maxRepeatedBytes>>20).Then(repairAdvice)
}

func tooManyMisfiled(where string) *objects.Refusal {
	return objects.Refuse(objects.LimitExceeded,
		"%s holds records that do not belong where they are, past the limit of %d or %d MiB",
		where, maxMisfiled, maxMisfiledBytes>>20).Then(repairAdvice)
}

func keyTooLarge(key objects.Key) *objects.Refusal {
	return objects.Refuse(objects.LimitExceeded,
		"%s: the key %s is over the limits of a key: %d files, %d MiB in all, and %d MiB for a tree",
		Ledger(key.Shard()), key.Prefix(), maxKeyEntries, maxKeyBytes>>20, maxTree>>20).Then(repairAdvice)
}

// Package refs owns the refs/pncc namespace: it reads the records stored
// there, writes them durably, and merges ledgers by union. It proves nothing.
//
// Later releases keep what opens and reads a store: [Open], the methods Close,
// Resolve, Tips, Find and Read of a [Store], and the types that those return.
// They also keep Store.Repo, but only as a value to pass to package verify. The
// other names are exported for git pncc's own packages, and may change.
//
// Of the top-level packages it imports only objects.
package refs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"example.com/git-pncc/objects"
)

// The refs that hold records.
const (
	LedgerPrefix = "refs/pncc/ledger/"
	// RemotesPrefix holds each remote's shards as last fetched or pushed.
	RemotesPrefix = "refs/pncc/remotes/"
	openPrefix    = "refs/pncc/open/"
)

// Ledger is the ref of a shard.
func Ledger(shard objects.Shard) string { return LedgerPrefix + string(shard) }

func openRef(s objects.SessionID) string { return openPrefix + string(s) }

// A Side is a family of refs that hold a session's bulk. The ledger has only
// their digests, so deleting one harms no proof.
type Side string

// The side refs.
const (
	Checkpoint Side = "refs/pncc/checkpoint/"
	Kept       Side = "refs/pncc/kept/"
	Salvage    Side = "refs/pncc/salvage/"
)

// Ref is the side ref of session s.
func (side Side) Ref(s objects.SessionID) string { return string(side) + string(s) }

// The names within a key's directory.
const (
	requestFile   = "request.json"
	journalDir    = "journal"
	receiptFile   = "receipt.json"
	signatureFile = "receipt.sig"
	bindingFile   = "binding.json"
	marksDir      = "marks"
)

func eventFile(seq int) string { return fmt.Sprintf("%06d.json", seq) }

func markName(record []byte) string {
	sum := sha256.Sum256(record)
	return hex.EncodeToString(sum[:])
}

// A Path is the place of something within a shard's tree.
type Path string

// KeyPath is the place of a key's directory.
func KeyPath(key objects.Key) Path { return Path(key[2:4] + "/" + key) }

func (p Path) join(name string) Path {
	if p == "" {
		return Path(name)
	}
	return p + "/" + Path(name)
}

// Key returns the key that p lies under in this shard, or "" if p is no place
// for a session or a mark.
func (p Path) Key(shard objects.Shard) objects.Key {
	parts := strings.SplitN(string(p), "/", 3)
	if len(parts) == 3 && objects.Key(parts[1]).Valid() && parts[1][:4] == string(shard)+parts[0] && !p.isFolder() {
		return objects.Key(parts[1])
	}
	return ""
}

// shard returns the shard in which p would lie under a key, if there is one.
func (p Path) shard() objects.Shard {
	_, key, _ := strings.Cut(string(p), "/")
	return objects.Shard(key[:min(len(key), 2)])
}

// Session returns the id under which the entry at p, in key's directory, is
// reported: a session's own, or else one made from its name.
func (p Path) Session(key objects.Key) objects.SessionID {
	name := strings.TrimPrefix(string(p), string(KeyPath(key))+"/")
	if key.Owns(objects.SessionID(name)) {
		return objects.SessionID(name)
	}
	return strayID(key, name)
}

// ID is Session for a place anywhere in a shard. It is "" outside any key's directory.
func (p Path) ID(shard objects.Shard) objects.SessionID {
	if key := p.Key(shard); key != "" {
		return p.Session(key)
	}
	return ""
}

// isFolder reports whether p is a tree that merging looks into. Everything else
// is taken whole or not at all. That includes a session's directory, and a stray
// tree with a name so long that the paths below it would fill the memory.
func (p Path) isFolder() bool {
	const longest = len("00/") + 64 + len("/"+marksDir)
	depth := strings.Count(string(p), "/")
	isMarks := depth == 2 && strings.HasSuffix(string(p), "/"+marksDir)
	return len(p) <= longest && (depth < 2 || isMarks)
}

// strayID gives a session id to something in a key's directory that has none,
// such as a damaged mark, so that it can be named and revoked. A signature
// shares its mark's.
func strayID(key objects.Key, name string) objects.SessionID {
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".sig"), ".json")
	return objects.SessionID(key.Prefix() + "-" + markName([]byte(name))[:8])
}

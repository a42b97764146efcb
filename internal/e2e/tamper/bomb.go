package tamper

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/objects"
)

// A Bomb describes the tree of a shard that is small to send and large to read.
// None of its sessions is valid.
type Bomb struct {
	// Keys is the number of keys. They all use one tree.
	Keys int
	// Sessions and Marks are how many of each that tree has.
	Sessions, Marks int
	// Events is the length of each session's journal.
	Events int
	// FileSize is the size of each event and mark.
	FileSize int
	// Distinct gives each event and mark a file of its own. Otherwise they all share one.
	Distinct bool
	// Strays is the number of further names in the root. Each is the folder of keys again.
	Strays int
}

// Objects returns the objects of the bomb, each once. The root is the last.
func (b Bomb) Objects(format objects.Format, shard objects.Shard) []objects.Object {
	var all []objects.Object
	made := map[objects.ID]bool{}
	add := func(o objects.Object) objects.Object {
		if !made[o.ID] {
			made[o.ID] = true
			all = append(all, o)
		}
		return o
	}
	tree := func(n int, entry func(i int) objects.Entry) objects.Object {
		entries := make(objects.Tree, n)
		for i := range entries {
			entries[i] = entry(i)
		}
		return add(format.Tree(entries))
	}
	shared := add(format.Blob(make([]byte, b.FileSize)))
	file := func(owner, i int) objects.Object {
		if !b.Distinct {
			return shared
		}
		data := make([]byte, b.FileSize)
		copy(data, fmt.Sprint(owner, i))
		return add(format.Blob(data))
	}
	session := func(s int) objects.Object {
		journal := tree(b.Events, func(i int) objects.Entry { return file(s, i).Entry(fmt.Sprintf("%06d.json", i+1)) })
		return add(format.Tree(objects.Tree{journal.Entry("journal")}))
	}
	// All the keys start alike, so that each of them owns every session's name.
	prefix := string(shard) + "ff000000000000"
	marks := tree(b.Marks, func(i int) objects.Entry { return file(-1, i).Entry(fmt.Sprintf("%064x.json", i)) })
	first := session(0)
	key := tree(b.Sessions+1, func(i int) objects.Entry {
		name := fmt.Sprintf("%s-%08x", prefix, i)
		switch {
		case i == b.Sessions:
			return marks.Entry("marks")
		case b.Distinct:
			return session(i).Entry(name)
		}
		return first.Entry(name)
	})
	folder := tree(b.Keys, func(i int) objects.Entry { return key.Entry(fmt.Sprintf("%s%048x", prefix, i)) })
	root := objects.Tree{folder.Entry("ff")}
	for i := range b.Strays {
		root = append(root, objects.Entry{Mode: filemode.Dir, Name: fmt.Sprint("x", i), ID: folder.ID})
	}
	return append(all, format.Tree(root))
}

// Pack returns the bomb's root, and a Git pack of its objects.
func (b Bomb) Pack(format objects.Format, shard objects.Shard) (root objects.ID, pack []byte) {
	all := b.Objects(format, shard)
	out := bytes.NewBufferString("PACK\x00\x00\x00\x02")
	out.Write(binary.BigEndian.AppendUint32(nil, uint32(len(all))))
	for _, o := range all {
		// The first byte has the type and four bits of the size. The rest of the size follows.
		size := uint64(len(o.Data))
		out.WriteByte(0x80 | byte(o.Type)<<4 | byte(size&0xf))
		out.Write(binary.AppendUvarint(nil, size>>4))
		deflate, _ := zlib.NewWriterLevel(out, zlib.BestSpeed)
		_, _ = deflate.Write(o.Data)
		_ = deflate.Close()
	}
	sum := sha1.New()
	if format == objects.SHA256 {
		sum = sha256.New()
	}
	sum.Write(out.Bytes())
	return all[len(all)-1].ID, sum.Sum(out.Bytes())
}

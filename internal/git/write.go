package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"hash/adler32"
	"math"
	"path/filepath"

	"example.com/git-pncc/objects"
)

// WriteObjects stores a batch of objects with one process and makes them
// durable. It reads them back, since Git reports success without repairing a
// damaged file that has an object's name.
func (r *Repo) WriteObjects(batch []objects.Object) error {
	if len(batch) == 0 {
		return nil
	}
	unpack := r.git("unpack-objects", "-q").durable()
	unpack.stdin = bytes.NewReader(pack(r.Format, batch))
	if err := unpack.run(); err != nil {
		return writeFailed("Git could not write objects", err)
	}
	wants := make([]Want, len(batch))
	dirs := []string{r.objectDir}
	for i, object := range batch {
		wants[i] = Want{Name: string(object.ID), Limit: len(object.Data)}
		dirs = append(dirs, filepath.Dir(r.loosePath(object.ID)))
	}
	synced := make(chan error, 1)
	go func() { synced <- syncPaths(dirs) }()
	got := r.Objects.ReadAll(wants)
	if err := <-synced; err != nil {
		return err
	}
	for i, g := range got {
		if g.Err != nil {
			return objects.Refuse(objects.ObjectCorrupt, "object %s cannot be read back after writing it", wants[i].Name).
				Then("let any git gc --prune=now finish, remove %q if it is there, and try again", r.loosePath(batch[i].ID))
		}
	}
	return nil
}

func (r *Repo) loosePath(id objects.ID) string {
	return filepath.Join(r.objectDir, string(id[:2]), string(id[2:]))
}

func writeFailed(what string, err error) *objects.Refusal {
	return objects.Refuse(objects.WriteFailed, "%s", what).With(said(err)).
		Then("make sure that the repository is writable, has free space and has no hook that forbids this; then try again")
}

// pack encodes a pack for Git to unpack at once, so nothing is compressed.
func pack(format objects.Format, batch []objects.Object) []byte {
	out := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(batch)))
	for _, object := range batch {
		size := uint64(len(object.Data))
		if first := byte(object.Type)<<4 | byte(size&15); size < 16 {
			out = append(out, first)
		} else {
			out = binary.AppendUvarint(append(out, first|0x80), size>>4)
		}
		out = appendStored(out, object.Data)
	}
	if format == objects.SHA256 {
		sum := sha256.Sum256(out)
		return append(out, sum[:]...)
	}
	sum := sha1.Sum(out)
	return append(out, sum[:]...)
}

// appendStored wraps data as a zlib stream of stored blocks. compress/zlib
// would do, but clears a megabyte of tables first, even to store.
func appendStored(out, data []byte) []byte {
	out = append(out, 0x78, 0x01)
	for rest, last := data, byte(0); last == 0; {
		n := min(len(rest), math.MaxUint16)
		if n == len(rest) {
			last = 1
		}
		out = append(append(out, last, byte(n), byte(n>>8), ^byte(n), ^byte(n>>8)), rest[:n]...)
		rest = rest[n:]
	}
	return binary.BigEndian.AppendUint32(out, adler32.Checksum(data))
}

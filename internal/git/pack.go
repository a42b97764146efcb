package git

import (
	"bufio"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"hash/adler32"
	"io"
	"math"

	"example.com/git-pncc/objects"
)

// writePack sends a pack to a Git that unpacks it at once, so nothing is
// compressed, and closes the pipe. If a write fails, that Git says why.
func writePack(pipe io.WriteCloser, format objects.Format, batch []objects.Object) {
	defer pipe.Close()
	checksum := sha1.New()
	if format == objects.SHA256 {
		checksum = sha256.New()
	}
	buffer := bufio.NewWriterSize(pipe, 32<<10)
	put := func(data []byte) {
		checksum.Write(data)
		_, _ = buffer.Write(data)
	}
	put(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(batch))))
	for _, object := range batch {
		size := uint64(len(object.Data))
		if first := byte(object.Type)<<4 | byte(size&15); size < 16 {
			put([]byte{first})
		} else {
			put(binary.AppendUvarint([]byte{first | 0x80}, size>>4))
		}
		putStored(put, object.Data)
	}
	put(checksum.Sum(nil))
	_ = buffer.Flush()
}

// putStored wraps data as a zlib stream of stored blocks. compress/zlib would
// do, but clears a megabyte of tables first, even to store.
func putStored(put func([]byte), data []byte) {
	put([]byte{0x78, 0x01})
	for rest, last := data, byte(0); last == 0; {
		n := min(len(rest), math.MaxUint16)
		if n == len(rest) {
			last = 1
		}
		put([]byte{last, byte(n), byte(n >> 8), ^byte(n), ^byte(n >> 8)})
		put(rest[:n])
		rest = rest[n:]
	}
	put(binary.BigEndian.AppendUint32(nil, adler32.Checksum(data)))
}

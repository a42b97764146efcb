package checkout

import (
	"bufio"
	"encoding/gob"
	"errors"
	"os"
)

// manifestVersion changes whenever an older manifest would be misread.
const manifestVersion = 3

const bufferSize = 256 << 10

func newManifest(folderMode uint32) *manifest {
	indexes := map[string]indexRecord{}
	return &manifest{Version: manifestVersion, FolderMode: folderMode, Root: &folder{}, Indexes: indexes}
}

// readManifest returns an empty manifest in place of one that cannot be read.
func readManifest(path string) *manifest {
	file, err := os.Open(path)
	if err != nil {
		return newManifest(0)
	}
	defer file.Close()
	m := newManifest(0)
	m.Version = 0
	decoder := gob.NewDecoder(bufio.NewReaderSize(file, bufferSize))
	if decoder.Decode(m) != nil || m.Version != manifestVersion || m.Root.decode(decoder) != nil {
		return newManifest(0)
	}
	return m
}

// write needs no sync: a manifest that a power cut leaves old or short only
// has files written again.
func (m *manifest) write(path string) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, bufferSize)
	encoder := gob.NewEncoder(buffer)
	if err := errors.Join(encoder.Encode(m), m.Root.encode(encoder), buffer.Flush(), file.Close()); err != nil {
		return err
	}
	_ = os.Remove(path) // A rename over a file would make ext4 wait for the disk.
	return os.Rename(file.Name(), path)
}

// encode sends each folder's entries as a message of their own, because gob
// holds a whole message in memory.
func (f *folder) encode(encoder *gob.Encoder) error {
	if err := encoder.Encode(f.entries); err != nil {
		return err
	}
	return f.eachFolder(func(inner *folder) error { return inner.encode(encoder) })
}

func (f *folder) decode(decoder *gob.Decoder) error {
	if err := decoder.Decode(&f.entries); err != nil {
		return err
	}
	return f.eachFolder(func(inner *folder) error { return inner.decode(decoder) })
}

func (f *folder) eachFolder(do func(*folder) error) error {
	for i := range f.entries {
		if inner := f.entries[i].Folder; inner != nil {
			if err := do(inner); err != nil {
				return err
			}
		}
	}
	return nil
}

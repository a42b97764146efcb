package outputs

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"example.com/git-pncc/objects"
)

// A Share is the part of an archive that lies at or below some paths.
type Share struct {
	Archive *Archive
	Paths   []string
}

// Extract writes shares to their paths under top, a later one over an earlier.
// It follows no symbolic link, whether it finds it there or has just written it.
func Extract(ctx context.Context, top string, shares []Share) error {
	if len(shares) == 0 {
		return nil
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return cannotCopy(top, err)
	}
	defer root.Close()
	x := extraction{root: root, folders: map[string]bool{".": true}, now: time.Now()}
	for _, share := range shares {
		err := share.Archive.each(share.Paths, func(header *tar.Header, content io.Reader) error {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			return x.write(header, content)
		})
		if _, isRefusal := errors.AsType[*objects.Refusal](err); isRefusal || ctx.Err() != nil {
			return err
		}
		if err != nil {
			return cannotCopy(top, err)
		}
	}
	return nil
}

func cannotCopy(top string, err error) error {
	return objects.Refuse(objects.WriteFailed, "outputs cannot be copied to %q: %w", top, err).
		Then("move away what stands in the way, or free some space there")
}

type extraction struct {
	root *os.Root
	// folders holds those that are known to be no links.
	folders map[string]bool
	// now dates all files alike, so that make takes none for out of date.
	now time.Time
}

func (x extraction) write(header *tar.Header, content io.Reader) error {
	name := header.Name
	if header.Typeflag == tar.TypeDir {
		return x.makeFolder(name)
	}
	if err := x.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	// To write into what is there would follow a link, be it a hard one.
	delete(x.folders, name)
	if err := x.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return x.root.Symlink(header.Linkname, name)
	}
	file, err := x.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), x.root.Chtimes(name, x.now, x.now))
}

func (x extraction) makeFolder(name string) error {
	if x.folders[name] {
		return nil
	}
	if !filepath.IsLocal(name) {
		return damaged()
	}
	if err := x.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	info, err := x.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = x.root.Mkdir(name, 0o777)
	case err == nil && !info.IsDir():
		const cause = "outputs have a folder at %q, where there is a file or a link"
		return objects.Refuse(objects.FilesUnusable, cause, filepath.Join(x.root.Name(), name)).Then("move that away")
	}
	x.folders[name] = err == nil
	return err
}

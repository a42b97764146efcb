package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/objects"
)

// A File is an entry of a tree, with its whole path.
type File struct {
	Path string
	Mode filemode.FileMode
	ID   objects.ID
}

// A Comparison holds some files of a private work tree as they are, beside what
// they were. It lasts until that work tree is next written or compared.
type Comparison struct {
	// Paths are those that differ, in order.
	Paths []string

	private  Private
	settings []Setting
	before   string
}

// Compare reads the files that were as given, and some that are new.
func (p Private) Compare(ctx context.Context, given []File, added []string) (Comparison, error) {
	// Git LFS stores each file that it reads. The user's store needs only those in the patch.
	storage := filepath.Join(p.Scratch, "lfs")
	c, err := p.compare(ctx, given, added, Setting{"lfs.storage", storage})
	if _, unused := os.Stat(storage); err != nil || unused != nil || len(c.Paths) == 0 {
		return c, err
	}
	isSame := func(file File) bool {
		_, differs := slices.BinarySearch(c.Paths, file.Path)
		return !differs
	}
	return p.compare(ctx, slices.DeleteFunc(slices.Clone(given), isSame), added)
}

func (p Private) compare(ctx context.Context, given []File, added []string, settings ...Setting) (Comparison, error) {
	c := Comparison{private: p, settings: settings}
	if err := p.resetScratch(); err != nil {
		return c, err
	}
	var entries []string
	for _, file := range given {
		entries = append(entries, fmt.Sprintf("%o %s\t%s", uint32(file.Mode), file.ID, file.Path))
	}
	err := c.feed(ctx, entries, "update-index", "-z", "--index-info")
	if err != nil {
		return c, err
	}
	if c.before, err = c.git("write-tree").line(); err != nil {
		return c, err
	}
	if err := c.git("add", "--update").attended(ctx).run(); err != nil {
		return c, err
	}
	if err := c.feed(ctx, added, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return c, err
	}
	c.Paths, err = c.diff("--name-only", "-z").fields()
	return c, err
}

func (c Comparison) git(args ...string) *command {
	index := filepath.Join(c.private.Scratch, "index")
	return c.private.converting(args...).setting(c.settings...).environ("GIT_INDEX_FILE=" + index)
}

func (c Comparison) feed(ctx context.Context, lines []string, args ...string) error {
	if len(lines) == 0 {
		return nil
	}
	return c.git(args...).attended(ctx).input(nulJoined(lines)).run()
}

func (c Comparison) diff(options ...string) *command {
	fixed := []string{"diff-index", "--cached", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"}
	return c.git(slices.Concat(fixed, options, []string{c.before, "--"})...).
		config("diff.suppressBlankEmpty=false", "core.quotePath=false").environ("GIT_DIFF_OPTS=")
}

// A PatchForm says what a patch is for.
type PatchForm int

// The forms of a patch.
const (
	// ForReading only names a binary file.
	ForReading PatchForm = iota
	// ForApplying has every change.
	ForApplying
	// ForFixing is ForApplying without the files that are gone, or are now of another type.
	ForFixing
)

// WritePatch writes the differences, with prefix before each path.
func (c Comparison) WritePatch(out io.Writer, prefix string, form PatchForm) error {
	options := []string{"--patch", "--src-prefix=a/" + prefix, "--dst-prefix=b/" + prefix}
	if form != ForReading {
		options = append(options, "--binary")
	}
	if form == ForFixing {
		options = append(options, "--diff-filter=M")
	}
	call := c.diff(options...)
	return call.failure(runInto(call.build(), out))
}

// Untracked lists the files that the index lacks and the commit does not ignore.
func (p Private) Untracked() ([]string, error) {
	if err := p.resetScratch(); err != nil {
		return nil, err
	}
	return p.converting("ls-files", "-z", "--others", "--exclude-standard").fields()
}

// A Location is where a repository is, in a form that can be stored.
type Location struct{ CommonDir, GitDir, Top string }

// Location says where r is.
func (r *Repo) Location() Location { return Location{r.CommonDir, r.GitDir, r.Top} }

// Open opens the repository again. Its work tree may have been removed since.
func (l Location) Open() (*Repo, error) {
	repo, err := openGitDir(l.GitDir)
	if err != nil {
		return openGitDir(l.CommonDir)
	}
	if _, err := os.Stat(l.Top); err == nil {
		repo.Top = l.Top
	}
	return repo, nil
}

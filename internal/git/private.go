package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/git-pncc/objects"
)

// A Private is a work tree outside its source repository, which knows nothing
// of it. Whoever works there may ruin its .git, so that is only ever written:
// the index that counts lies elsewhere.
type Private struct {
	Source *Repo
	Top    string
	Index  string
}

func (p Private) gitDir() string { return filepath.Join(p.Top, ".git") }

// Init makes the work tree's .git, which must be absent, with HEAD at a commit
// that shows no parents. It borrows the source's objects, and stores own itself.
func (p Private) Init(head objects.ID, own []objects.Object) error {
	if err := os.Mkdir(p.gitDir(), 0o777); err != nil {
		return err
	}
	for _, dir := range []string{"hooks", "info", "objects/pack", "refs/heads", "refs/tags"} {
		if err := os.MkdirAll(filepath.Join(p.gitDir(), dir), 0o777); err != nil {
			return err
		}
	}
	files := map[string]string{"HEAD": string(head) + "\n", "config": p.Source.privateConfig()}
	if len(own) == 0 {
		files["shallow"] = files["HEAD"] // The commit is one of the source's.
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(p.gitDir(), name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	if err := errors.Join(p.Source.lendObjects(filepath.Join(p.gitDir(), "objects")), p.copyFilterFiles()); err != nil {
		return err
	}
	if len(own) == 0 {
		return nil
	}
	var pack packBuffer
	writePack(&pack, p.Source.Format, own)
	return p.own("index-pack", "--stdin").input(pack.String()).run()
}

type packBuffer struct{ bytes.Buffer }

func (*packBuffer) Close() error { return nil }

// own starts a command in the work tree's own repository. It runs away from the
// files, or Git would start a filter to compare those as new as the index.
func (p Private) own(args ...string) *command {
	repo := &Repo{GitDir: p.gitDir(), program: p.Source.program, dir: p.gitDir(), env: Environ()}
	return repo.sealed(args...).config("core.fsync=none").environ("GIT_INDEX_FILE=" + p.Index)
}

// ReadTree makes the index list the files of tree. It writes none of them.
func (p Private) ReadTree(tree objects.ID) error {
	return p.own("read-tree", "--reset", "-i", string(tree)).run()
}

// Write writes files of the index, whose blobs are given in the same order. It
// runs in the source repository, where filters find their keys and their stores.
func (p Private) Write(ctx context.Context, files []string, blobs []objects.ID) error {
	if err := p.Source.prefetch(ctx, blobs); err != nil {
		return err
	}
	source := *p.Source
	source.dir = p.Top
	return source.asUser("checkout-index", "--force", "--index", "-z", "--stdin").
		environ("GIT_DIR="+source.GitDir, "GIT_WORK_TREE="+p.Top, "GIT_INDEX_FILE="+p.Index).
		config(whole, "core.bare=false", "core.splitIndex=false", "core.untrackedCache=false", "index.sparse=false",
			"index.skipHash=false", "core.fsync=none", "checkout.workers=0").
		setting(source.filtersAtHome()...).environ("PNCC_WORKTREE=" + source.Top).
		noticingEdits().withoutHooks().attended(ctx).input(nulJoined(files)).run()
}

// prefetch gets the blobs that a partial clone lacks in one request, where
// checkout-index would make one for each. pack-objects does so as it starts.
func (r *Repo) prefetch(ctx context.Context, blobs []objects.ID) error {
	if !r.Partial() {
		return nil
	}
	var list strings.Builder
	for _, id := range blobs {
		list.WriteString(string(id) + "\n")
	}
	return r.asUser("pack-objects", "--stdout", "--quiet", "--window=0", "--compression=0").
		withoutHooks().attended(ctx).input(list.String()).run()
}

// ShareIndex gives the work tree's .git a copy of the index.
func (p Private) ShareIndex() error { return copyFile(p.Index, filepath.Join(p.gitDir(), "index")) }

// privateConfig has the source's filters, so that "git diff" finds no change
// in a private work tree, and none of its remotes, hooks or logins.
func (r *Repo) privateConfig() string {
	settings := Config{{"core.repositoryformatversion", "0"}}
	if r.Format != objects.SHA1 {
		settings = Config{{"core.repositoryformatversion", "1"}, {"extensions.objectformat", string(r.Format)}}
	}
	var text strings.Builder
	for _, s := range append(settings, r.conversionSettings()...) {
		dot := strings.LastIndexByte(s.Key, '.')
		section, subsection, nested := strings.Cut(s.Key[:dot], ".")
		if nested {
			section += " " + doubleQuoted(subsection)
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", section, s.Key[dot+1:], doubleQuoted(s.Value))
	}
	return text.String()
}

// lendObjects lets the object directory at dir read r's objects.
func (r *Repo) lendObjects(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "info"), 0o777); err != nil {
		return err
	}
	line := r.objectDir
	if strings.Contains(line, "\n") { // Not every library that reads this file knows quotes.
		line = doubleQuoted(line)
	}
	return os.WriteFile(filepath.Join(dir, "info", "alternates"), []byte(line+"\n"), 0o600)
}

// doubleQuoted quotes text as Git's config and its list of alternates read it.
func doubleQuoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

// copyFile keeps the file's time. By an index's, Git knows which entries to doubt.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

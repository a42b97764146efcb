package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/objects"
)

// A Private is a work tree outside its source repository, which knows nothing
// of it. Whoever works there may ruin its .git, so that is only ever written:
// the index that counts lies elsewhere.
type Private struct {
	Source *Repo
	Top    string
	Index  string
	// Scratch is where we make a Git directory for our own calls.
	Scratch string
}

func (p Private) gitDir() string { return filepath.Join(p.Top, ".git") }

// A History is what the .git of a private work tree shows.
type History struct {
	Head objects.ID
	// Shallow hides the parents of Head.
	Shallow bool
	Refs    Refs
	// Default is the branch of origin that its HEAD names, if any.
	Default string
	// Own holds the objects that the source may lack.
	Own []objects.Object
}

// gitFolders are those of a work tree's .git, and scratchFolders those of Scratch.
var (
	gitFolders     = []string{"hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags", OriginPrefix}
	scratchFolders = []string{"objects/info", "refs"}
)

// Clear leaves nothing of the work tree's .git but folders that Init would make.
func (p Private) Clear() error { return disk.Hollow(p.gitDir(), gitFolders) }

// Init makes the work tree's .git, which must be absent or cleared. It borrows the source's objects.
func (p Private) Init(history History) error {
	files := map[string]string{"HEAD": string(history.Head) + "\n", "packed-refs": packedRefs(history.Refs)}
	if history.Shallow {
		files["shallow"] = files["HEAD"]
	}
	if history.Default != "" {
		files[OriginPrefix+"HEAD"] = "ref: " + OriginPrefix + history.Default + "\n"
	}
	if err := p.makeGitDir(p.gitDir(), 0o777, gitFolders, files); err != nil {
		return err
	}
	if err := p.Source.copyFilterKeys(p.gitDir()); err != nil {
		return err
	}
	if len(history.Own) == 0 {
		return nil
	}
	return storePack(filepath.Join(p.gitDir(), "objects", "pack"), p.Source.Format, history.Own)
}

// OriginPrefix starts the full names of the branches of the remote "origin".
const OriginPrefix = "refs/remotes/origin/"

func packedRefs(refs Refs) string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		fmt.Fprintln(&lines, refs[name], name)
	}
	return lines.String()
}

// makeGitDir writes a Git directory with these folders and files, and a config.
func (p Private) makeGitDir(dir string, mode fs.FileMode, folders []string, files map[string]string) error {
	if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, folder := range folders {
		if err := os.MkdirAll(filepath.Join(dir, folder), mode); err != nil {
			return err
		}
	}
	files["config"] = p.Source.privateConfig()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return p.Source.lendObjects(filepath.Join(dir, "objects"))
}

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

// SkipAbsent makes the work tree's own index that of tree, of which it has only
// some files. Git then takes the others for those that a sparse checkout omits.
func (p Private) SkipAbsent(tree objects.ID) error {
	inTree := func(args ...string) *command {
		call := p.own(args...).environ("GIT_WORK_TREE="+p.Top, "GIT_INDEX_FILE="+filepath.Join(p.gitDir(), "index"))
		call.repo.dir = p.Top
		return call
	}
	if err := inTree("read-tree", "--reset", "-i", string(tree)).run(); err != nil {
		return err
	}
	absent, err := inTree("ls-files", "--deleted", "-z").output()
	if err != nil || len(absent) == 0 {
		return err
	}
	return inTree("update-index", "--skip-worktree", "-z", "--stdin").input(string(absent)).run()
}

// resetScratch makes the Git directory in which files are converted. The source's
// would bring its info/attributes, which no setting turns off.
func (p Private) resetScratch() error {
	if err := disk.Hollow(p.Scratch, scratchFolders); err != nil {
		return err
	}
	return p.makeGitDir(p.Scratch, 0o700, scratchFolders, map[string]string{"HEAD": "ref: refs/heads/none\n"})
}

// converting starts a command that turns blobs into files or back, as it would
// in a stranger's clone that has the user's filter programs.
func (p Private) converting(args ...string) *command {
	source := *p.Source
	source.dir = p.Top
	source.env = without(source.env, locationVariables()...)
	call := source.asUser(args...).noticingEdits().withoutHooks().setting(source.filtersAtHome()...).
		environ("GIT_DIR="+p.Scratch, "GIT_WORK_TREE="+p.Top, "GIT_INDEX_FILE="+p.Index, "GIT_ATTR_NOSYSTEM=1").
		environ("PNCC_GIT_DIR="+source.GitDir, "PNCC_WORKTREE="+source.Top).
		config(whole, "core.bare=false", "core.splitIndex=false", "core.untrackedCache=false", "index.sparse=false").
		config("index.skipHash=false", "core.fsync=none", "checkout.workers=0")
	for _, s := range strangersSettings() {
		call.config(s.Key + "=" + s.Value)
	}
	return call
}

// Write writes files of the index, whose blobs are given in the same order.
func (p Private) Write(ctx context.Context, files []string, blobs []objects.ID) error {
	var committed, uncommitted []string
	var stored []objects.ID
	inSnapshots := p.Source.snapshots.looseObjects()
	for i, id := range blobs {
		if inSnapshots[id] {
			uncommitted = append(uncommitted, files[i])
		} else {
			committed = append(committed, files[i])
			stored = append(stored, id)
		}
	}
	if err := errors.Join(p.Source.prefetch(ctx, stored), p.resetScratch()); err != nil {
		return err
	}
	write := func(files []string, settings ...Setting) error {
		if len(files) == 0 {
			return nil
		}
		call := p.converting("checkout-index", "--force", "--index", "-z", "--stdin")
		return call.setting(settings...).attended(ctx).input(nulJoined(files)).run()
	}
	if err := write(committed); err != nil {
		return err
	}
	return write(uncommitted, p.Source.snapshots.lfsStorage())
}

// prefetch gets the blobs that a partial clone lacks.
func (r *Repo) prefetch(ctx context.Context, blobs []objects.ID) error {
	if !r.Partial() || len(blobs) == 0 {
		return nil
	}
	return r.fetchPromised(blobs).withoutHooks().seeingSnapshots().attended(ctx).run()
}

// ShareIndex gives the work tree's .git a copy of the index.
func (p Private) ShareIndex() error { return copyFile(p.Index, filepath.Join(p.gitDir(), "index")) }

// privateConfig has the source's filters, so that "git diff" finds no change
// in a private work tree, and none of its remotes, hooks or logins.
func (r *Repo) privateConfig() string {
	return slices.Concat(r.formatSettings(), strangersSettings(), r.conversionSettings()).text()
}

// formatSettings are those of a new repository that can borrow r's objects.
func (r *Repo) formatSettings() Config {
	if r.Format == objects.SHA1 {
		return Config{{"core.repositoryformatversion", "0"}}
	}
	return Config{{"core.repositoryformatversion", "1"}, {"extensions.objectformat", string(r.Format)}}
}

// lendObjects lets the object directory at dir read r's objects, and those of its snapshots.
func (r *Repo) lendObjects(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "info"), 0o777); err != nil {
		return err
	}
	var lines strings.Builder
	for _, lent := range []string{r.objectDir, r.snapshots.objectDir()} {
		if strings.Contains(lent, "\n") { // Not every library that reads this file knows quotes.
			lent = doubleQuoted(lent)
		}
		if lent != "" {
			lines.WriteString(lent + "\n")
		}
	}
	return os.WriteFile(filepath.Join(dir, "info", "alternates"), []byte(lines.String()), 0o600)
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

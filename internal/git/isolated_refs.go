package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/git-pncc/objects"
)

const (
	copiedRefs   = "refs"
	packedHeader = "# pack-refs with: sorted \n"
	stashRef     = "refs/stash"
)

// isLent reports whether an isolated repository gets a copy of a ref. The stash is the
// user's own, and a copy of the ledger would go stale.
func isLent(name string) bool {
	return !covers([]string{stashRef, "refs/pncc", "refs/bisect", "refs/rewritten", "refs/worktree"}, name)
}

// lendRefs copies r's refs into an isolated repository's Git directory, once what they name is safe from pruning.
func (r *Repo) lendRefs(gitDir string, pin Pinner) error {
	listing, err := r.sealed("for-each-ref", "--format=%(objectname) %(refname) %(symref)").line()
	if err != nil {
		return err
	}
	packed := bytes.NewBufferString(packedHeader)
	files := map[string][]byte{}
	var tips []objects.ID
	for line := range strings.Lines(listing) {
		id, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		name, target, _ := strings.Cut(rest, " ")
		switch {
		case !isLent(name):
		case target != "":
			files[name] = []byte("ref: " + target + "\n")
		default:
			packed.WriteString(id + " " + name + "\n")
			tips = append(tips, objects.ID(id))
		}
	}
	commits, tags, err := r.peel(tips)
	if err != nil {
		return err
	}
	if err := errors.Join(pin(commits), r.copyTags(gitDir, tags)); err != nil {
		return err
	}
	// The checkout is under way, and a filter's Git must not read half a file.
	const unfinished = "packed-refs.lent"
	files[unfinished] = packed.Bytes()
	files[copiedPrefix+copiedRefs] = packed.Bytes()
	for name, content := range files {
		path := filepath.Join(gitDir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666))
	}
	if err := errors.Join(err, os.Rename(filepath.Join(gitDir, unfinished), filepath.Join(gitDir, "packed-refs"))); err != nil {
		return fileFailed("the refs cannot be copied", err)
	}
	return nil
}

// peel returns the commits that ids are or lead to, and the annotated tags on the way.
func (r *Repo) peel(ids []objects.ID) (commits []objects.ID, tags []objects.Object, err error) {
	if len(ids) == 0 {
		return nil, nil, nil
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	ask := r.sealed("cat-file", "--batch-check=%(objecttype)", "--buffer").input(strings.Join(revisions(ids), "\n") + "\n")
	types, err := ask.line()
	if err != nil {
		return nil, nil, err
	}
	var wants []Want
	for i, kind := range strings.Split(types, "\n") {
		switch kind {
		case plumbing.CommitObject.String():
			commits = append(commits, ids[i])
		case plumbing.TagObject.String():
			wants = append(wants, Want{Name: string(ids[i]), Limit: maxProjectObject})
		}
	}
	var targets []objects.ID
	for _, got := range r.Objects.ReadAll(wants) {
		if got.Err != nil {
			return nil, nil, got.Err
		}
		first, _, _ := strings.Cut(string(got.Data), "\n")
		targets = append(targets, objects.ID(strings.TrimPrefix(first, "object ")))
		tags = append(tags, got.Object)
	}
	innerCommits, innerTags, err := r.peel(targets)
	return append(commits, innerCommits...), append(tags, innerTags...), err
}

// copyTags copies annotated tags, which only a ref for each could pin.
func (r *Repo) copyTags(gitDir string, tags []objects.Object) error {
	if len(tags) == 0 {
		return nil
	}
	var pack packBuffer
	writePack(&pack, r.Format, tags)
	// The other repository may have no config yet, and so no format.
	store := r.sealed("index-pack", "--stdin").config("core.fsync=none")
	return store.environ("GIT_OBJECT_DIRECTORY=" + filepath.Join(gitDir, "objects")).input(pack.String()).run()
}

// A RefChange is what a command has done to one ref of an isolated repository.
type RefChange struct {
	// Name is that of a ref, or of an entry in the log of the stash or of HEAD.
	Name string
	// Old is empty for a new ref, and New for one that was deleted.
	Old, New objects.ID
}

// LeftBehind is the name of a change that is no ref: a commit that a detached HEAD has left.
const LeftBehind = "HEAD"

// RefChanges lists how the refs of an isolated repository differ from those that it was
// given: the refs by name, then the stashes, then what was left behind. For any other repository there are none.
func (r *Repo) RefChanges() ([]RefChange, error) {
	if !r.isIsolated() {
		return nil, nil
	}
	copied, err := os.ReadFile(r.copied(copiedRefs))
	if err != nil {
		return nil, err
	}
	var changes []RefChange
	if !r.hasOnlyPacked(copied) {
		changes, err = r.changesSince(parseRefs(strings.TrimPrefix(string(copied), packedHeader)))
	}
	return append(changes, r.leftBehind()...), err
}

func (r *Repo) changesSince(before Refs) (changes []RefChange, err error) {
	listing, err := r.sealed("for-each-ref", "--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(end)").line()
	if err != nil {
		return nil, err
	}
	now := parseRefs(listing)
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if before[name] != now[name] && name != stashRef {
			changes = append(changes, RefChange{name, before[name], now[name]})
		}
	}
	if now[stashRef] == "" {
		return changes, nil
	}
	stashes, err := r.Moves(stashRef, math.MaxInt32)
	if len(stashes) == 0 { // Its log has expired.
		stashes = []Move{{To: now[stashRef]}}
	}
	for i, stash := range stashes {
		changes = append(changes, RefChange{Name: fmt.Sprintf("stash@{%d}", i), New: stash.To})
	}
	return changes, err
}

func parseRefs(lines string) Refs {
	refs := Refs{}
	for line := range strings.Lines(lines) {
		if id, name, found := strings.Cut(strings.TrimSuffix(line, "\n"), " "); found {
			refs[name] = objects.ID(id)
		}
	}
	return refs
}

// hasOnlyPacked reports, without listing them, whether the refs are these packed ones and symbolic ones.
func (r *Repo) hasOnlyPacked(packed []byte) bool {
	now, _ := os.ReadFile(filepath.Join(r.CommonDir, "packed-refs"))
	only := bytes.Equal(now, packed)
	err := filepath.WalkDir(filepath.Join(r.CommonDir, "refs"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			only = only && bytes.HasPrefix(content, []byte("ref: "))
		}
		return err
	})
	return only && err == nil
}

// leftBehind finds in HEAD's log the commits that were checked out detached until a switch.
func (r *Repo) leftBehind() (left []RefChange) {
	log, _ := os.ReadFile(filepath.Join(r.GitDir, "logs", "HEAD")) // It is absent until HEAD has moved.
	for entry := range strings.Lines(string(log)) {
		old, _, _ := strings.Cut(entry, " ")
		change := RefChange{Name: LeftBehind, New: objects.ID(old)}
		if !strings.Contains(entry, "\tcheckout: moving from "+old+" ") || slices.Contains(left, change) {
			continue
		}
		if _, present := r.Lookup(old); present { // The command may have pruned it.
			left = append(left, change)
		}
	}
	return left
}

// Reach reports whether the history of the tips has all of commit's.
func (r *Repo) Reach(tips []objects.ID, commit objects.ID) (bool, error) {
	beyond, err := r.RevList(revisions([]objects.ID{commit}, tips...), "--max-count=1")
	return len(beyond) == 0 && err == nil, err
}

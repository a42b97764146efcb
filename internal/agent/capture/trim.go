package capture

import (
	"cmp"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// trim takes out of a capture the paths and digests that the commit which names it lacks.
// A fixup or an amend may have removed a secret, and kept the trailer. The capture has
// never left this repository, so nobody can hold another version of it.
// Of several such commits, the one that has most of its lines counts.
func trim(store *refs.Store, s *verify.Session, commits []git.Commit) (*verify.Session, error) {
	before := s.Journal.AgentWork()
	var left account
	for _, commit := range commits {
		here, err := leftIn(store, s, commit)
		if err != nil || !revealsMore(before, here.Work) {
			return s, err
		}
		if sureLines(here.Work) >= sureLines(left.Work) {
			left = here
		}
	}
	left.Partial = true
	left.Work = withUsage(left.Work, before, store.Repo.Format.Blob(nil).ID)
	made := git.Commit{ID: s.Receipt.Repository.Head, Commit: objects.Commit{Tree: s.Receipt.Repository.Tree}}
	return closing{
		Request: *s.Request, account: left, commit: made, root: s.Receipt.Repository.ID,
		replaces: s.Stored.Commit, trims: s,
	}.save(store)
}

func sureLines(all []objects.AgentWork) (count int) {
	for _, work := range all {
		if work.Doubt == "" {
			count += work.Len()
		}
	}
	return count
}

// leftIn returns what a commit has of a capture's work.
func leftIn(store *refs.Store, s *verify.Session, commit git.Commit) (account, error) {
	t := &tracker{state: &state{}, store: store, repo: store.Repo}
	carried := legacy{sources: sources{}, partial: true}
	t.carry(s.Journal.AgentWork(), carried.sources)
	// Git may have dropped the captured commit, and then its files too.
	_ = followRenames(store.Repo, s.Receipt.Repository.Head, commit, carried.sources)
	return t.creditBy(commit.Commit, nil, carried, gaps{})
}

// followRenames also offers each source under the name that its file has in the commit.
func followRenames(repo *git.Repo, from objects.ID, commit git.Commit, all sources) error {
	renamed, err := repo.Renames(git.Span{Base: from, Tip: commit.ID})
	for old, now := range renamed {
		all[text.Name(now)] = slices.Concat(all[text.Name(now)], all[text.Name(old)])
	}
	return err
}

// revealsMore reports whether some work has a path, or a line of a path, that other work lacks.
func revealsMore(work, than []objects.AgentWork) bool {
	type line struct {
		path   string
		digest objects.LineDigest
	}
	linesOf := func(all []objects.AgentWork) map[line]bool {
		lines := map[line]bool{}
		for _, w := range all {
			for _, f := range w.Files {
				lines[line{path: f.Path}] = true
				for _, r := range f.Lines {
					for _, digest := range r.LineDigests() {
						lines[line{f.Path, digest}] = true
					}
				}
			}
		}
		return lines
	}
	known := linesOf(than)
	for l := range linesOf(work) {
		if !known[l] {
			return true
		}
	}
	return false
}

// withUsage gives the work that is left what each conversation had used. One that has no line
// left keeps a line of no file, since a record must list one.
func withUsage(left, before []objects.AgentWork, emptyBlob objects.ID) []objects.AgentWork {
	for _, work := range before {
		i := slices.IndexFunc(left, func(w objects.AgentWork) bool { return w.AgentSession == work.AgentSession })
		if i >= 0 {
			left[i].Usage = cmp.Or(left[i].Usage, work.Usage)
			continue
		}
		line := objects.LineRange{First: len(left) + 1, Last: len(left) + 1}
		work.Files = []objects.FileLines{{Path: ".", Blob: emptyBlob, Lines: []objects.LineRange{line}}}
		work.Doubt = objects.OrAnyone
		left = append(left, work)
	}
	return left
}

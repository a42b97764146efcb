package capture

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// newRequest returns the request of a capture of a tree, without its start.
func newRequest(repo *git.Repo, tree objects.ID, persona objects.Identity) (objects.Request, error) {
	by, err := settings.Attribution(repo.Config, nil)
	if err != nil {
		return objects.Request{}, err
	}
	by.Persona = persona
	r := objects.Request{Kind: objects.Capture, Attempt: 1, Attribution: by, Program: persona.ID, Semantics: objects.Semantics{Tree: tree}}
	r.Fingerprint, r.Key = objects.CaptureKey(tree)
	r.Session = objects.NewSessionID(r.Key)
	r.SetSchema()
	return r, admit(repo, r)
}

func authorOf(repo *git.Repo, r objects.Request) (journal.Author, error) {
	signer, err := settings.Signer(repo)
	return journal.Author{Human: r.Attribution.Human, Signer: signer}, err
}

// admit refuses a capture that the policy in its tree would not trust.
// Its trailer would only stop the push.
func admit(repo *git.Repo, r objects.Request) error {
	rules, err := verify.LoadPolicy(repo, git.Commit{Commit: objects.Commit{Tree: r.Semantics.Tree}})
	if err != nil {
		return err
	}
	author, err := authorOf(repo, r)
	if err := cmp.Or(err, author.NeedHuman()); err != nil || !rules.HasSigners() {
		return err
	}
	return author.NeedTrust(rules)
}

// capturesOf returns the proven captures that were made of the commits, and those
// that their messages name.
func capturesOf(store *refs.Store, commits ...git.Commit) ([]*verify.Session, error) {
	var named []objects.SessionID
	var prefixes []string
	for _, commit := range commits {
		named = append(named, commit.Message.Sessions()...)
		if commit.ID != "" {
			_, key := objects.CaptureKey(commit.Tree)
			prefixes = append(prefixes, key.Prefix())
		}
	}
	for _, id := range named {
		prefixes = append(prefixes, id.Prefix())
	}
	if len(prefixes) == 0 {
		return nil, nil
	}
	tips, err := store.Tips()
	if err != nil {
		return nil, err
	}
	var found []*verify.Session
	err = verify.Reader{Store: store}.Each(tips, sortedSet(prefixes), func(e *verify.Evidence) {
		for _, s := range e.Sessions {
			if s.Verdict() != verify.Bound || s.Kind() != objects.Capture {
				continue
			}
			isItsCommit := func(commit git.Commit) bool { return commit.ID == s.Receipt.Repository.Head }
			if slices.Contains(named, s.ID) || slices.ContainsFunc(commits, isItsCommit) {
				found = append(found, s)
			}
		}
	})
	return found, err
}

// record enters the capture of a commit in the ledger, in one step.
func record(store *refs.Store, r objects.Request, commit git.Commit, work []objects.AgentWork) error {
	repo := store.Repo
	author, err := authorOf(repo, r)
	if err != nil {
		return err
	}
	r.StartHead = commit.ID
	var patch *objects.Patch
	if len(commit.Parents) > 0 {
		r.StartHead = commit.Parents[0]
		if patch, err = repo.Patch(git.Span{Base: r.StartHead, Tip: commit.ID}, commit); err != nil {
			return err
		}
	}
	root, err := repo.Root(commit, store.LocalPath("root"))
	if err != nil {
		return err
	}
	j := journal.New(store, &r)
	j.Add(objects.SessionOpened, objects.EventData{Repository: root})
	for _, part := range inRecords(work) {
		j.Add(objects.Captured, objects.EventData{Agent: &part})
	}
	j.Add(objects.CheckpointCommitted, objects.EventData{Commit: commit.ID, Tree: commit.Tree, Patch: patch})
	if err := j.Enter(commit, author); err != nil {
		return fmt.Errorf("storing session %s: %w", r.Session, err)
	}
	return nil
}

// inRecords cuts the work into parts that each fit in a record. It leaves out the
// lines that a session has no room for.
func inRecords(all []objects.AgentWork) []objects.AgentWork {
	// The overhead is more than the JSON around a range, with that around its file.
	const overhead, partSize = 160, objects.MaxRecord / 2
	room := objects.MaxSession - 2*objects.MaxRecord
	var parts []objects.AgentWork
	for _, work := range all {
		size := partSize
		for _, f := range work.Files {
			for _, r := range f.Lines {
				cost := overhead + 2*len(f.Path) + len(r.Digests)
				room -= cost
				if room < 0 {
					return parts
				}
				size += cost
				if size > partSize {
					parts = append(parts, objects.AgentWork{AgentSession: work.AgentSession, Persona: work.Persona, Model: work.Model, Usage: work.Usage})
					work.Usage = nil
					size = cost
				}
				addRange(&parts[len(parts)-1], f, r)
			}
		}
	}
	return parts
}

func addRange(work *objects.AgentWork, f objects.FileLines, r objects.LineRange) {
	if n := len(work.Files); n == 0 || work.Files[n-1].Path != f.Path {
		work.Files = append(work.Files, objects.FileLines{Path: f.Path, Blob: f.Blob})
	}
	last := &work.Files[len(work.Files)-1]
	last.Lines = append(last.Lines, r)
}

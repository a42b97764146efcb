package verify

import (
	"maps"
	"testing"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// runOf returns a run that lasted from the second 100 to 200, and whose whole change has the patch "whole".
func runOf(persona string, commits int, made *objects.MadeCommits) *Session {
	return &Session{
		ID: objects.SessionID(persona), Stored: &refs.Session{Key: "key"}, Request: &objects.Request{Kind: objects.Run},
		Journal: Journal{{Type: objects.CheckpointCommitted, Ext: objects.AuthorshipExt{Made: made}.Ext()}},
		Receipt: &objects.Receipt{
			Attribution: objects.Attribution{Persona: objects.Identity{ID: persona}},
			Patch:       &objects.Patch{ID: "whole", Commits: commits},
			StartedAt:   objects.At(time.Unix(100, 0)), FinishedAt: objects.At(time.Unix(200, 0)),
		},
	}
}

var ownCommit = []objects.OwnCommit{{ID: "own", Patch: "own patch"}}

func TestWhatAPatchShowsOfARun(t *testing.T) {
	for _, c := range []struct {
		name    string
		commits int
		made    *objects.MadeCommits
		patch   objects.ID
		want    Link
	}{
		{"its one commit", 1, &objects.MadeCommits{}, "whole", LinkCopied},
		{"another change", 1, &objects.MadeCommits{}, "other", LinkUnproven},
		{"no change", 2, &objects.MadeCommits{Own: []objects.OwnCommit{{ID: "empty"}}}, "", LinkUnproven},
		{"all its commits", 2, &objects.MadeCommits{Own: ownCommit}, "whole", LinkCopied},
		{"one of its commits", 3, &objects.MadeCommits{Brought: 1, Own: ownCommit}, "own patch", LinkCopied},
		{"its commits and what it pulled", 3, &objects.MadeCommits{Brought: 1, Own: ownCommit}, "whole", LinkNamed},
		{"the one commit of a run that lists none", 1, nil, "whole", LinkCopied},
		{"several commits of a run that lists none", 2, nil, "whole", LinkNamed},
	} {
		if got := runOf("coder", c.commits, c.made).linkTo(c.patch); got != c.want {
			t.Errorf("%s: the link is %d, want %d", c.name, got, c.want)
		}
	}
}

func TestWhichCommitsBeforeACheckpointAreTheRuns(t *testing.T) {
	lists := &objects.MadeCommits{Brought: 1, Own: ownCommit}
	for _, c := range []struct {
		name      string
		made      *objects.MadeCommits
		id, patch objects.ID
		author    string
		authored  int64
		distance  int
		want      Link
	}{
		{"listed", lists, "own", "", "ann", 0, 9, LinkMade},
		{"listed, and rebased", lists, "new", "own patch", "dev", 150, 1, LinkRebased},
		{"the same patch from before the run", lists, "new", "own patch", "dev", 99, 1, LinkUnproven},
		{"pulled, though made meanwhile by the same person", lists, "new", "other", "dev", 150, 1, LinkUnproven},
		{"no list: made meanwhile", nil, "new", "", "dev", 150, 2, LinkMade},
		{"no list: a colleague's, made meanwhile", nil, "new", "", "ann", 150, 1, LinkUnproven},
		{"no list: made before", nil, "new", "", "dev", 99, 1, LinkUnproven},
		{"no list: made afterwards", nil, "new", "", "dev", 201, 1, LinkUnproven},
		{"no list: the run's start", nil, "new", "", "dev", 100, 3, LinkUnproven},
	} {
		commit := git.Commit{ID: c.id}
		commit.Author.ID, commit.Authored = c.author, c.authored
		inner := innerCommit{Making: &Making{Commit: commit}, distance: c.distance}
		run := Tie{Session: runOf("coder", 3, c.made), Link: LinkMade}
		if got := inner.linkTo(run, objects.Identity{ID: "dev"}, c.patch); got != c.want {
			t.Errorf("%s: the link is %d, want %d", c.name, got, c.want)
		}
	}
}

func TestACommitFromBeforeASessionIsNotItsWork(t *testing.T) {
	run, capture := runOf("run", 1, nil), runOf("capture", 1, nil)
	capture.Request.Kind, capture.Request.StartHead = objects.Capture, "parent"
	sessions := map[objects.SessionID]*Session{run.ID: run, capture.ID: capture}
	byNote := func(s *Session, files ...objects.PatchFile) func(git.Commit) []Tie {
		note := objects.PatchNote{ID: "whole", Sessions: []objects.SessionID{s.ID}, Files: files}
		return func(commit git.Commit) []Tie { return matchNote(commit, note, sessions).ties }
	}
	byTree := func(commit git.Commit) []Tie {
		m := &Making{Commit: commit}
		(&makerSearch{byTree: map[objects.ID][]*Session{"tree": {capture}}}).tieByTree(m)
		return m.Ties
	}
	for _, c := range []struct {
		name                string
		find                func(git.Commit) []Tie
		authored, committed int64
		isTied              bool
	}{
		{"a run's patch, written during it", byNote(run), 100, 300, true},
		{"a run's patch, written before and rebased after it", byNote(run), 99, 300, false},
		{"a squash with the date of its first commit", byNote(run, objects.PatchFile{}), 99, 300, true},
		{"a captured amend's patch", byNote(capture), 99, 300, true},
		{"a capture's tree, reworded", byTree, 99, 100, true},
		{"a capture's tree, committed before it", byTree, 99, 99, false},
	} {
		commit := git.Commit{ID: "new", Commit: objects.Commit{
			Tree: "tree", Parents: []objects.ID{"parent"}, Authored: c.authored, Time: c.committed,
		}}
		if ties := c.find(commit); (len(ties) > 0) != c.isTied {
			t.Errorf("%s: there are %d ties", c.name, len(ties))
		}
	}
}

func TestWhatTheNotesOnAPatchShow(t *testing.T) {
	sessions := map[objects.SessionID]*Session{"revoked": runOf("revoked", 1, nil)}
	sessions["revoked"].Revocation = &objects.Mark{}
	for _, persona := range []string{"coder", "helper"} {
		sessions[objects.SessionID(persona)] = runOf(persona, 1, nil)
	}
	pointer := func(patch objects.ID, id objects.SessionID) objects.PatchNote {
		return objects.PatchNote{ID: patch, Sessions: []objects.SessionID{id}}
	}
	squash := objects.PatchNote{
		ID: "branch", Sessions: []objects.SessionID{"coder", "revoked"}, Files: []objects.PatchFile{{}},
	}
	type notes = []objects.PatchNote
	type links = map[objects.SessionID]Link
	for _, c := range []struct {
		name     string
		notes    notes
		time     int64
		repeated bool
		want     links
	}{
		{"one session", notes{pointer("whole", "coder")}, 300, false, links{"coder": LinkCopied}},
		{"a session that has another patch", notes{pointer("other", "coder")}, 300, false, links{}},
		{"a revoked session", notes{pointer("whole", "revoked")}, 300, false, links{}},
		{"a commit older than the session", notes{pointer("whole", "coder")}, 99, false, links{}},
		{"a patch that the history has", notes{pointer("whole", "coder")}, 300, true, links{"coder": LinkNamed}},
		{"the same note twice", notes{pointer("whole", "coder"), pointer("whole", "coder")}, 300, false,
			links{"coder": LinkCopied}},
		{"two personas", notes{pointer("whole", "coder"), pointer("whole", "helper")}, 300, false,
			links{"coder": LinkNamed, "helper": LinkNamed}},
		{"a squash", notes{squash}, 300, false, links{"coder": LinkSquashed}},
	} {
		m := &Making{Commit: git.Commit{ID: "new", Commit: objects.Commit{Time: c.time, Authored: c.time}}}
		var matches []match
		for _, note := range c.notes {
			if found := matchNote(m.Commit, note, sessions); len(found.ties) > 0 {
				matches = append(matches, found)
			}
		}
		if len(matches) > 0 {
			m.settle(matches, c.repeated)
		}
		got := links{}
		for _, tie := range m.Ties {
			got[tie.ID] = tie.Link
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: the links are %v, want %v", c.name, got, c.want)
		}
	}
}

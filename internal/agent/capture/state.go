// Package capture records which lines of a commit an interactive agent wrote.
//
// The agent's hooks say when its tools run. Each hook looks at the files, and gives
// what has changed since the last look to whoever was at work. Git's hooks then
// turn the lines that a commit adds into a session in the ledger.
//
// What waits for a commit is kept in files of the work tree's Git directory, where
// git gc does not reach. They hold digests of lines, and no text. The package takes
// no lease, and prints nothing.
package capture

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
)

// The limits of what waits. Lines beyond them are unclear.
const (
	maxFileSize      = 2 << 20
	maxFiles         = 5000
	maxLines         = 500_000
	maxConversations = 200
	maxCalls         = 100
	maxAge           = 30 * 24 * time.Hour
	// maxCommittedAge is how long committed lines are remembered, so that a
	// git reset and a new commit find them.
	maxCommittedAge = 24 * time.Hour
	// maxCallAge is when a call that has not ended is taken to be cancelled, unless a process of its lives.
	maxCallAge = 15 * time.Minute
)

// state is what is known of one work tree as of the last look.
type state struct {
	// Head is the commit at the last look at the whole tree. Every file that was
	// not as in Head is in Files, and so is every file with lines of an agent.
	Head  objects.ID
	Files map[string]*file
	// Shelf holds agents' lines that are in a stash or the index.
	Shelf []shelved
	// Taken holds what tools have removed since HEAD last moved.
	Taken authorship.Taken
	// Written has the oldest first.
	Written []writing
	Git     gitState

	Conversations []*conversation
	// Calls are the tools' calls that have begun and not ended.
	Calls []*call
	// Commits have been made, and are not captured yet.
	Commits []madeCommit
	// Rebases have ended, and may have parted commits from their captures.
	Rebases   []rebase
	LastOwner authorship.Owner
	Gaps      gaps
}

// gaps says what the hooks have missed since the last commit.
type gaps struct {
	// Partial is set if lines that seem the person's may have come from anywhere.
	Partial bool
	// Blind, if not the person, owns those lines, since commands ran among too many files.
	Blind authorship.Owner
}

// noteBlindness notes that the open commands may write files that no look covers.
func (s *state) noteBlindness() {
	switch owner := inQuestion(lists.Filter(s.Calls, (*call).isCommand)); {
	case owner == authorship.Person:
	case s.Gaps.Blind == authorship.Person || s.Gaps.Blind == owner:
		s.Gaps.Blind = owner
	default:
		s.Gaps.Blind = authorship.Unclear
	}
}

// A conversation is what the agents themselves call a session.
type conversation struct {
	ID      objects.Digest
	Owner   authorship.Owner
	Agent   agent.Name
	Persona objects.Identity
	// Model is the last one that an event named.
	Model string
	Meter agent.Meter
	Heard time.Time
	Turn  Turn
	// AwaitsFeedback is set from SendBack until the agent's next event.
	AwaitsFeedback bool
}

func (s *state) newOwner() authorship.Owner {
	s.LastOwner++
	return s.LastOwner
}

// conversation returns the conversation of this id, which it adds if need be.
func (s *state) conversation(id objects.Digest) *conversation {
	for _, c := range s.Conversations {
		if c.ID == id {
			return c
		}
	}
	c := &conversation{ID: id, Owner: s.newOwner(), Heard: time.Now()}
	s.Conversations = append(s.Conversations, c)
	return c
}

// textsOf returns what is known of a path, here and on the shelf.
func (s *state) textsOf(path string) (texts []authorship.Text) {
	if f := s.Files[path]; f != nil {
		texts = append(texts, f.Text)
	}
	for _, entry := range s.Shelf {
		if entry.Path == path {
			texts = append(texts, entry.Text)
		}
	}
	return texts
}

// agentPaths lists the paths that have lines of an agent, here or on the shelf.
func (s *state) agentPaths() []string {
	paths := lists.Map(s.Shelf, func(entry shelved) string { return entry.Path })
	for path, f := range s.Files {
		if f.hasAgentWork() {
			paths = append(paths, path)
		}
	}
	return lists.Set(paths)
}

// expire forgets all that has not changed since the cutoff.
func (s *state) expire(cutoff time.Time) {
	for _, f := range s.Files {
		if f.Changed.Before(cutoff) {
			s.Gaps.Partial = s.Gaps.Partial || f.hasAgentWork()
			f.forgetLines()
			f.Skipped = authorship.Person
		}
	}
	s.Shelf = slices.DeleteFunc(s.Shelf, func(entry shelved) bool { return entry.Since.Before(cutoff) })
	s.Written = slices.DeleteFunc(s.Written, func(w writing) bool { return w.When.Before(cutoff) })
	s.Conversations = slices.DeleteFunc(s.Conversations, func(c *conversation) bool { return c.Heard.Before(cutoff) })
	if len(s.Conversations) == 0 {
		clear(s.Taken)
	}
}

// trim keeps the state within its limits. Agents' lines stay longest, and of
// those the newest.
func (s *state) trim() {
	s.settleWritten()
	s.trimWritten()
	room := maxLines
	s.Shelf = slices.DeleteFunc(s.Shelf, func(entry shelved) bool {
		// The shelf may take half of the room.
		if room-len(entry.Text.Lines) < maxLines/2 || entry.Text.AgentLines() == 0 {
			return true
		}
		room -= len(entry.Text.Lines)
		return false
	})
	files := slices.Collect(maps.Values(s.Files))
	worth := map[*file]int{}
	for _, f := range files {
		worth[f] = min(f.Text.AgentLines(), 1)
	}
	slices.SortFunc(files, func(a, b *file) int { return cmp.Or(worth[b]-worth[a], b.Changed.Compare(a.Changed)) })
	for i, f := range files {
		if len(f.Text.Lines) > room || i >= maxFiles {
			f.forgetLines()
		}
		room -= len(f.Text.Lines)
	}
	if len(s.Files) > maxFiles && len(s.Calls) == 0 {
		// The next call begins with a look of its own.
		maps.DeleteFunc(s.Files, func(_ string, f *file) bool { return !f.hasAgentWork() })
	}
	slices.SortFunc(s.Conversations, func(a, b *conversation) int { return b.Heard.Compare(a.Heard) })
	s.Conversations = s.Conversations[:min(len(s.Conversations), maxConversations)]
}

// dirIn returns our folder in a Git directory.
func dirIn(gitDir string) string { return filepath.Join(gitDir, "pncc", "capture") }

// stateDirs lists that folder for each work tree of a repository, whether or not it exists.
func stateDirs(repo *git.Repo) []string {
	linked, _ := fs.Glob(os.DirFS(repo.CommonDir), "worktrees/*")
	inCommonDir := func(gitDir string) string { return dirIn(filepath.Join(repo.CommonDir, gitDir)) }
	return lists.Map(append(linked, "."), inCommonDir)
}

// stateName has a number that goes up when the meaning of the state changes.
const stateName = "state-2"

// update changes the state in dir, which no other hook does meanwhile. What change
// has done is kept even if it fails.
func update(repo *git.Repo, dir string, change func(*state) error) error {
	held, err := lockState(dir)
	if err != nil {
		return err
	}
	defer held.Release()
	path := filepath.Join(dir, stateName)
	s := &state{}
	if err := readFile(path, s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		Report(repo, fmt.Errorf("the lines that waited for a commit have no record: %w", err))
		s = &state{Gaps: gaps{Partial: true}}
	}
	if s.Files == nil {
		// What an earlier release has noted is not read, and must not pass for the person's work.
		s.Gaps.Partial = os.Remove(filepath.Join(dir, "state-1")) == nil || s.Gaps.Partial
		s.Files = map[string]*file{}
	}
	if s.Taken == nil {
		s.Taken = authorship.Taken{}
	}
	s.expire(time.Now().Add(-maxAge))
	err = change(s)
	s.trim()
	return errors.Join(err, writeFile(path, s, false))
}

func lockState(dir string) (*lock.Lock, error) {
	// Many conversations may wait their turn. An agent gives its hook a minute.
	const patience = 50 * time.Second
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(3 * time.Millisecond) {
		if held, err := lock.Try(filepath.Join(dir, "lock"), lock.Exclusive); held != nil || err != nil {
			return held, err
		}
	}
	return nil, fmt.Errorf("another hook was still at work after %s", patience)
}

func readFile(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(into); err != nil {
		return fmt.Errorf("%q is damaged: %w", path, err)
	}
	return nil
}

// writeFile replaces a file in one step. Only one process may write it at a time.
func writeFile(path string, value any, durably bool) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	next := filepath.Join(dir, "next-"+filepath.Base(path))
	if err := errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(next, data.Bytes(), 0o600)); err != nil {
		return err
	}
	if err := os.Rename(next, path); err != nil || !durably {
		return err
	}
	return git.Sync(path, dir, filepath.Dir(dir))
}

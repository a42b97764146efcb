package capture

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/refs"
)

// A Turn is what an agent has done since the person's last prompt.
type Turn struct {
	// Ended is set if the event says that the agent wants to stop.
	Ended bool
	// Changed is set if files changed while its tools ran.
	Changed bool
	// SentBack counts the calls of SendBack.
	SentBack int
}

// Handle takes in an event from an agent's hook. Inside a run it does nothing, and
// returns the zero Turn.
func Handle(store *refs.Store, e agent.Event) (turn Turn, err error) {
	if e.Moment == agent.Irrelevant {
		return Turn{}, nil
	}
	home, paths := locate(store, e.Tool.Files)
	if home != store {
		defer home.Close()
	}
	if len(e.Tool.Files) > 0 && len(paths) == 0 {
		return Turn{}, nil
	}
	err = track(home, func(t *tracker) error {
		c, err := t.hear(e)
		if err != nil {
			return err
		}
		switch e.Moment {
		case agent.BeforeTool:
			err = t.beginCall(c, e.Tool, paths)
		case agent.AfterTool:
			err = t.endCall(c, e.Tool)
		case agent.TurnEnd:
			err = errors.Join(t.lookAtOpenCalls(c), t.betweenTurns(c))
		default:
			err = t.betweenTurns(c)
		}
		turn = c.Turn
		turn.Ended = e.Moment == agent.TurnEnd
		return errors.Join(err, t.captureCommits(false))
	})
	return turn, err
}

// SendBack notes that the hook has refused to let the agent end its turn.
func SendBack(store *refs.Store, e agent.Event) error {
	return track(store, func(t *tracker) error {
		c := t.conversation(e.Conversation)
		c.Turn.SentBack++
		c.AwaitsFeedback = true
		return nil
	})
}

// hear returns the event's conversation, brought up to date.
func (t *tracker) hear(e agent.Event) (*conversation, error) {
	by, err := settings.Attribution(t.repo.Config, nil)
	if err != nil {
		return nil, err
	}
	c := t.conversation(e.Conversation)
	c.Agent = e.Agent
	c.Heard = time.Now()
	c.Model = cmp.Or(e.Model, c.Model)
	c.Persona = by.Persona
	c.Persona.ID = cmp.Or(c.Persona.ID, string(e.Agent))
	if e.Transcript != "" && e.Transcript != c.Transcript.Path {
		c.Transcript.Path = e.Transcript
		c.Transcript.Offset = 0
	}
	// gemini reports our own feedback as a prompt.
	isFeedback := c.AwaitsFeedback && e.Agent == agent.Gemini
	if e.Moment == agent.Prompt && !isFeedback {
		c.Turn = Turn{}
	}
	c.AwaitsFeedback = false
	return c, nil
}

// lookAtOpenCalls finds out whether the conversation's calls that never ended have changed files.
func (t *tracker) lookAtOpenCalls(c *conversation) (err error) {
	for _, open := range filter(t.Calls, func(open *call) bool { return open.Conversation == c.Owner }) {
		err = errors.Join(err, t.lookAfter(open))
	}
	return err
}

// lookAfter looks at the files that a call may have written. If some of them
// escape the look, the turn counts as one that has changed files.
func (t *tracker) lookAfter(ending *call) error {
	complete, err := t.look(scope{paths: ending.Paths, whole: ending.writesAnywhere(), ending: ending})
	// The look leaves out what a doubtful call has committed.
	if !complete || ending.Doubtful && ending.Head != t.head {
		t.noteChange(ending)
	}
	return err
}

// betweenTurns gives up the conversation's calls that never ended.
func (t *tracker) betweenTurns(c *conversation) error {
	t.endCalls(authorship.Person, func(open *call) bool { return open.Conversation == c.Owner })
	_, err := t.look(scope{})
	return errors.Join(err, c.Transcript.Read(c.Agent))
}

func (t *tracker) beginCall(c *conversation, tool agent.Tool, paths []string) error {
	t.endCalls(authorship.Person, func(open *call) bool {
		isRepeated := open.ID == tool.Call && open.Conversation == c.Owner
		return isRepeated || len(t.Calls) >= maxCalls && open.Conversation == c.Owner
	})
	complete, err := t.look(scope{paths: paths, whole: len(paths) == 0})
	if err != nil {
		return err
	}
	t.Calls = append(t.Calls, &call{
		ID: tool.Call, Owner: t.newOwner(), Conversation: c.Owner, Started: time.Now(), Head: t.head, Paths: paths,
		Commits: tool.Commits, Doubtful: tool.Brings || !complete && len(paths) == 0,
	})
	return nil
}

func (t *tracker) endCall(c *conversation, tool agent.Tool) error {
	i := slices.IndexFunc(t.Calls, func(open *call) bool { return open.ID == tool.Call && open.Conversation == c.Owner })
	if i < 0 {
		// Nothing tells what the files were before the call.
		c.Turn.Changed = true
		return nil
	}
	ending := t.Calls[i]
	err := t.lookAfter(ending)
	for _, path := range ending.Paths {
		t.disownOthers(path, ending.Owner, tool)
	}
	t.endCalls(c.Owner, func(open *call) bool { return open == ending })
	return err
}

// disownOthers takes from a call the lines of a file that its tool was not told to write.
func (t *tracker) disownOthers(path string, owner authorship.Owner, tool agent.Tool) {
	f := t.Files[path]
	if f == nil || !slices.Contains(f.Text.Owners, owner) {
		return
	}
	content, _ := os.ReadFile(filepath.Join(t.repo.Top, path)) // If it is gone, no line is confirmed.
	confirmed := map[authorship.Line]bool{}
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		confirmed[authorship.Digest(line)] = tool.MayHaveWritten(line)
	}
	for i, line := range f.Text.Lines {
		if f.Text.Owners[i] == owner && !confirmed[line] {
			f.Text.Owners[i] = authorship.Person
		}
	}
}

// locate returns the work tree of the store's repository that has the first of the
// files, and the paths of those that it has. An agent may edit another work tree
// than the one that it was started in.
func locate(store *refs.Store, files []string) (home *refs.Store, paths []string) {
	home = store
	for i, name := range files {
		name = physical(name)
		top := topOf(name, store.Repo.Top)
		if i == 0 && top != "" && top != store.Repo.Top {
			if other, err := refs.Open(top); err == nil && other.Repo.CommonDir == store.Repo.CommonDir {
				home = other
			} else if err == nil {
				other.Close()
			}
		}
		if path, err := filepath.Rel(top, name); err == nil && top == home.Repo.Top {
			paths = append(paths, path)
		}
	}
	return home, paths
}

// topOf returns the top of the work tree that has a file, or "".
func topOf(name, knownTop string) string {
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == knownTop {
			return dir
		}
	}
	return ""
}

// physical resolves the symbolic links in the part of a path that exists.
func physical(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	if dir := filepath.Dir(name); dir != name {
		return filepath.Join(physical(dir), filepath.Base(name))
	}
	return name
}

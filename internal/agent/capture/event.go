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
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A Turn is what an agent does from one prompt of the person's to the next.
type Turn struct {
	// Before is the work tree's stamp at the prompt. It is empty if no hook saw that.
	Before objects.Digest
	// SentBack counts the calls of SendBack.
	SentBack int
}

// Handle takes in an event from an agent's hook, and returns the turn that it belongs to.
func Handle(store *refs.Store, e agent.Event) (turn Turn, err error) {
	home, paths := locate(store, e.Tool.Files)
	if home != store {
		defer home.Close()
	}
	if len(e.Tool.Files) > 0 && len(paths) == 0 {
		return Turn{}, nil
	}
	err = track(home, func(t *tracker) error {
		// gemini reports our own feedback as a prompt.
		isFeedback := t.conversation(e.Conversation).AwaitsFeedback && e.Agent == agent.Gemini
		c, err := t.hear(e)
		switch {
		case err != nil:
			return err
		case e.Moment == agent.BeforeTool:
			err = t.beginCall(c, e.Tool, slices.Concat(paths, seek(t.repo, e.Tool)))
		case e.Moment == agent.AfterTool:
			err = t.endCall(c, e.Tool)
		case e.FromSubagent: // Its turns are a part of the conversation's.
		case e.Moment == agent.Prompt && !isFeedback:
			t.beginTurn(c)
			fallthrough
		default:
			err = t.betweenTurns(c, e.Moment)
		}
		turn = c.Turn
		return errors.Join(err, t.captureCommits())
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
	c.AwaitsFeedback = false
	return c, c.Meter.Hear(e)
}

func (t *tracker) beginTurn(c *conversation) {
	c.Turn.SentBack = 0
	// A command of an earlier turn may have written since that turn was checked.
	if !slices.ContainsFunc(t.Calls, func(open *call) bool { return open.Conversation == c.Owner && open.Background }) {
		c.Turn.Before = t.repo.WorktreeStamp()
	}
}

// betweenTurns gives up the conversation's calls that never ended.
func (t *tracker) betweenTurns(c *conversation, moment agent.Moment) error {
	isOwn := func(open *call) bool { return open.Conversation == c.Owner }
	var paths []string
	for _, open := range lists.Filter(t.Calls, isOwn) {
		paths = append(paths, open.Paths...)
		// codex ends its turn while a command that outlasted its wait runs on, and never reports its end.
		if c.Agent == agent.Codex && moment == agent.TurnEnd && open.isCommand() && !open.Background {
			open.leave()
		}
	}
	_, err := t.look(scope{paths: paths})
	t.endCalls(func(open *call) bool { return isOwn(open) && !open.Background })
	return errors.Join(err, c.Meter.Read(c.Agent))
}

func (t *tracker) beginCall(c *conversation, tool agent.Tool, paths []string) error {
	complete, err := t.look(scope{paths: paths, whole: len(paths) == 0})
	if err != nil {
		t.Gaps.Partial = true
		return err
	}
	t.endCalls(func(open *call) bool {
		return open.Conversation == c.Owner && (open.ID == tool.Call || len(t.Calls) >= maxCalls)
	})
	begun := &call{
		ID: tool.Call, Owner: t.newOwner(), Conversation: c.Owner, Started: time.Now(), Paths: paths,
		Held: heldBy(tool), Doubtful: tool.Brings || !complete, Background: tool.Background,
	}
	t.Calls = append(t.Calls, begun)
	if !complete {
		t.noteBlindness()
	}
	return nil
}

func (t *tracker) endCall(c *conversation, tool agent.Tool) error {
	isSame := func(open *call) bool { return open.ID == tool.Call && open.Conversation == c.Owner }
	i := slices.IndexFunc(t.Calls, isSame)
	if i < 0 {
		t.Gaps.Partial = true // Nothing tells what the files were before the call.
		return nil
	}
	ending := t.Calls[i]
	_, err := t.look(scope{paths: ending.Paths, ending: ending})
	told := tool.Told()
	for _, path := range ending.Paths {
		t.confirmEdit(path, ending, told)
	}
	if tool.Background || tool.MayDetach && process.AnyLivesIn(t.repo.Top, ending.Started, time.Now()) {
		ending.leave()
	} else if !ending.Background {
		t.endCalls(func(open *call) bool { return open == ending })
	}
	return err
}

// confirmEdit gives an edit's conversation the lines of a file that its tool was told to write.
func (t *tracker) confirmEdit(path string, edit *call, told func(line string) bool) {
	f := t.Files[path]
	if f == nil || !slices.Contains(f.Text.Owners, edit.Owner) {
		return
	}
	content, _ := os.ReadFile(filepath.Join(t.repo.Top, path)) // If it is gone, no line is confirmed.
	texts := map[authorship.Line][]byte{}
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		texts[authorship.Digest(line)] = line
	}
	for _, text := range t.textsOf(path) {
		for i, line := range text.Lines {
			if now, isThere := texts[line]; isThere && text.Owners[i] == edit.Owner && told(string(now)) {
				text.Owners[i] = edit.Conversation
			}
		}
	}
}

package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/objects"
)

// A Meter adds up what a conversation with an interactive agent uses. It can be stored,
// so that each hook reads only what is new in the agent's logs.
type Meter struct {
	// Model is the last one that the conversation's own log names.
	Model string
	// Used is the usage since the caller last cleared it.
	Used objects.Usage
	// Logs has the conversation's own log first, and then those of its subagents.
	Logs []*Transcript
	// Since is the time of the first prompt, if that was the first event. A fork begins
	// with a copy of earlier entries, which have been counted where they were made.
	Since time.Time
	Heard bool
}

// Hear takes in what an event says about usage.
func (m *Meter) Hear(e Event) (err error) {
	m.follow(e.Transcript)
	if !m.Heard && e.Moment == Prompt {
		m.Since = time.Now()
		err = m.Read(e.Agent)
		m.Used = objects.Usage{}
	}
	m.Heard = true
	m.Used = *m.Used.Plus(e.Usage)
	return err
}

func (m *Meter) follow(path string) {
	if path != "" && !slices.ContainsFunc(m.Logs, func(t *Transcript) bool { return t.Path == path }) {
		m.Logs = append(m.Logs, &Transcript{Path: path})
	}
}

// Read takes in what the named agent has added to its logs.
func (m *Meter) Read(name Name) (err error) {
	if name == Claude && len(m.Logs) > 0 {
		// No event of claude's names the log of a subagent.
		dir := filepath.Join(strings.TrimSuffix(m.Logs[0].Path, ".jsonl"), "subagents")
		files, _ := fs.Glob(os.DirFS(dir), "*.jsonl")
		for _, file := range files {
			m.follow(filepath.Join(dir, file))
		}
	}
	for _, t := range slices.Backward(m.Logs) {
		err = errors.Join(err, t.read(name, m.Since))
		m.Used = *m.Used.Plus(&t.used)
		t.used = objects.Usage{}
		m.Model = cmp.Or(t.Model, m.Model)
	}
	return err
}

// A Transcript is a place in one of an agent's logs, and what the log has said up to there.
type Transcript struct {
	Path   string
	Offset int64
	// Model is the last one that the log names.
	Model string
	// Counted holds the last messages. A log repeats a message as it grows.
	Counted []Counted

	used objects.Usage
}

// Counted is the usage that one message has been counted with.
type Counted struct {
	Message objects.Digest
	Usage   objects.Usage
}

const (
	// maxCounted is how far apart two entries of one message may be.
	maxCounted = 32
	// maxBacklog bounds what one hook reads. The next one goes on from there.
	maxBacklog = 64 << 20
)

// read takes in the whole lines that the named agent has added to its log.
func (t *Transcript) read(name Name, since time.Time) error {
	info, err := os.Stat(t.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := os.Open(t.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	// A log that was rewritten shorter repeats what has been counted.
	t.Offset = min(t.Offset, info.Size())
	lines := bufio.NewReaderSize(io.NewSectionReader(file, t.Offset, maxBacklog), 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil && len(line) < maxBacklog {
			return nil // The agent is still writing this line.
		}
		t.Offset += int64(len(line))
		before := t.used
		if t.readEntry(name, line); t.used != before && isOlder(line, since) {
			t.used = before
		}
	}
}

// wholeConversation stands for a message's id where a log has only totals.
const wholeConversation = "the whole conversation"

func isOlder(entry value, than time.Time) bool {
	written, err := time.Parse(time.RFC3339, entry.get("timestamp").text())
	return err == nil && written.Before(than)
}

func (t *Transcript) readEntry(name Name, entry value) {
	var usage objects.Usage
	switch {
	case name == Claude && entry.hasType("assistant"):
		message := entry.get("message")
		t.Model = cmp.Or(modelName(message.get("model")), t.Model)
		t.count(message.get("id").text(), claudeTokens(message.get("usage")))
	case name == Codex && bytes.Contains(entry, []byte("total_token_usage")):
		info := entry.get("payload.info")
		usage = codexTokens(info.get("total_token_usage"))
		if last := info.get("last_token_usage"); last != nil && len(t.Counted) == 0 {
			// The totals of a fork go on from those of its parent, which have been counted there.
			inherited := meter{totals: &usage}.since(codexTokens(last))
			t.Counted = []Counted{{objects.SumAgentSession(wholeConversation), inherited}}
		}
		t.count(wholeConversation, usage)
	case name == Codex && entry.hasType("turn_context"):
		t.Model = cmp.Or(modelName(entry.get("payload.model")), t.Model)
	case name == Gemini && entry.hasType("gemini"):
		t.Model = cmp.Or(modelName(entry.get("model")), t.Model)
		tokens := entry.get("tokens")
		add(&usage.InputTokens, tokens.get("input").count())
		add(&usage.CachedTokens, tokens.get("cached").count())
		add(&usage.OutputTokens, tokens.get("output").count(), tokens.get("thoughts").count())
		t.count(entry.get("id").text(), usage)
	}
}

// count adds what a message has used beyond what it was counted with before.
func (t *Transcript) count(message string, usage objects.Usage) {
	if usage == (objects.Usage{}) {
		return
	}
	id := objects.SumAgentSession(message)
	var earlier objects.Usage
	if i := slices.IndexFunc(t.Counted, func(c Counted) bool { return c.Message == id }); i >= 0 {
		earlier = t.Counted[i].Usage
		t.Counted = slices.Delete(t.Counted, i, i+1)
	}
	grown := meter{totals: &usage}.since(earlier)
	t.used = *t.used.Plus(&grown)
	t.Counted = append(t.Counted[max(0, len(t.Counted)+1-maxCounted):], Counted{id, usage})
}

package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"example.com/git-pncc/objects"
)

// A Transcript is a place in the log that an interactive agent keeps of a
// conversation, and what the log has said up to there. It can be stored, so that
// each hook reads only what is new.
type Transcript struct {
	Path   string
	Offset int64
	// Model is the last one that the log names.
	Model string
	// Used is the usage since the caller last cleared it.
	Used objects.Usage
	// Counted holds the last messages. A log repeats a message as it grows.
	Counted []Counted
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

// Read takes in the whole lines that the named agent has added to its log.
func (t *Transcript) Read(name Name) error {
	info, err := os.Stat(t.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := os.Open(t.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	// A log that was rewritten shorter repeats what has been counted.
	t.Offset = min(t.Offset, info.Size())
	start := t.Offset
	lines := bufio.NewReaderSize(io.NewSectionReader(file, start, maxBacklog), 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil && len(line) < maxBacklog {
			break // The agent is still writing this line.
		}
		t.Offset += int64(len(line))
		t.readEntry(name, line)
	}
	return nil
}

func (t *Transcript) readEntry(name Name, entry value) {
	var usage objects.Usage
	switch {
	case name == Claude && entry.hasType("assistant"):
		message := entry.get("message")
		t.Model = cmp.Or(modelName(message.get("model")), t.Model)
		addClaudeTokens(&usage, message.get("usage"), "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
		t.count(message.get("id").text(), usage)
	case name == Codex && bytes.Contains(entry, []byte("total_token_usage")):
		totals := entry.get("payload.info.total_token_usage")
		add(&usage.InputTokens, totals.get("input_tokens").count())
		add(&usage.CachedTokens, totals.get("cached_input_tokens").count())
		add(&usage.OutputTokens, totals.get("output_tokens").count())
		t.count("the whole conversation", usage)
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
	t.Used = *t.Used.Plus(&grown)
	t.Counted = append(t.Counted[max(0, len(t.Counted)+1-maxCounted):], Counted{id, usage})
}

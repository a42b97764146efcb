package agent

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// A Moment is the point of a conversation at which an agent calls a hook.
type Moment int

// The moments that matter. Any other event, and any tool that writes no files,
// is Irrelevant.
const (
	Irrelevant Moment = iota
	Prompt
	BeforeTool
	AfterTool
	TurnEnd
)

// An Event is what an interactive agent tells a hook. It has nothing of the prompt.
type Event struct {
	Agent  Name
	Moment Moment
	// Conversation is the digest of the agent's own id for the conversation.
	Conversation objects.Digest
	// Dir is the agent's working directory, and Transcript the file of its log.
	Dir, Transcript string
	// Model is empty if the event does not name it.
	Model string
	Tool  Tool
}

// A Tool is one call of a tool that may write files.
type Tool struct {
	// Call is the same in the events before and after the call.
	Call objects.Digest
	// Files has the absolute paths that the tool names. With none it may write any.
	Files []string
	// Commits is set if the tool's command seems to run git commit.
	Commits bool
	// Brings is set if it seems to run a Git command that fills files with
	// work that was done earlier, such as git stash pop.
	Brings bool

	// whole holds the lines that the tool was told to write. It is nil if the event
	// does not say, and empty if the tool only deletes.
	whole map[string]bool
	// starts, middles and ends hold the pieces of lines that it was told to write.
	starts, middles, ends []string
}

// MayHaveWritten reports whether a line fits what the tool was told to write.
// The person may have added others while the agent waited for permission.
func (t Tool) MayHaveWritten(line []byte) bool {
	text := string(bytes.TrimSpace(line))
	fits := func(pieces []string, has func(text, piece string) bool) bool {
		return slices.ContainsFunc(pieces, func(piece string) bool { return piece != "" && has(text, piece) })
	}
	return t.whole == nil || t.whole[text] ||
		fits(t.starts, strings.HasPrefix) || fits(t.middles, strings.Contains) || fits(t.ends, strings.HasSuffix)
}

// maxEvent bounds an event, which holds a tool's whole input and output.
const maxEvent = 64 << 20

// ReadEvent reads the JSON that the named agent gives a hook.
func ReadEvent(name Name, input io.Reader) (Event, error) {
	if !slices.Contains([]Name{Claude, Codex, Gemini}, name) {
		return Event{}, objects.Refuse(objects.BadUsage, "a hook was called for the unknown agent %q", name).
			Then("git pncc init --agent claude, codex or gemini")
	}
	data, err := io.ReadAll(io.LimitReader(input, maxEvent))
	if err != nil {
		return Event{}, err
	}
	fields := map[string]value{}
	for field, child := range value(data).children {
		fields[field] = child
	}
	id := fields["session_id"].text()
	if id == "" {
		return Event{}, objects.Refuse(objects.BadUsage, "%s gave its hook no JSON event with a session_id in the first 64 MiB", name).
			Then("upgrade git-pncc, if %s has changed its hooks", name)
	}
	e := Event{
		Agent: name, Moment: momentOf(fields["hook_event_name"].text()), Conversation: objects.SumAgentSession(id),
		Dir: fields["cwd"].text(), Transcript: fields["transcript_path"].text(), Model: modelName(fields["model"]),
	}
	if e.Moment == BeforeTool || e.Moment == AfterTool {
		var writes bool
		e.Tool, writes = readTool(fields["tool_name"].text(), fields["tool_use_id"].text(), fields["tool_input"], e.Dir)
		if !writes {
			e.Moment = Irrelevant
		}
	}
	return e, nil
}

func momentOf(event string) Moment {
	switch event {
	case "UserPromptSubmit", "BeforeAgent":
		return Prompt
	case "PreToolUse", "BeforeTool":
		return BeforeTool
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		return AfterTool
	case "Stop", "AfterAgent":
		return TurnEnd
	}
	return Irrelevant
}

// modelName returns a model's name, if a record can hold it.
func modelName(v value) string {
	name := v.text()
	// claude writes "<synthetic>" for a message that no model wrote.
	if objects.CheckField("", name) != nil || strings.HasPrefix(name, "<") {
		return ""
	}
	return name
}

// readTool reports false for a tool that is not known to write files. Many of
// those only wait, for the person or for the network, while the person types.
func readTool(name, id string, input value, dir string) (t Tool, writes bool) {
	command := cmp.Or(input.get("command").text(), input.get("cmd").text())
	switch name {
	case "Write", "Edit", "MultiEdit", "write_file", "replace":
		t.readPath(input.get("file_path"))
		t.readEdit(input)
	case "NotebookEdit":
		t.readPath(input.get("notebook_path")) // The file is JSON, so its lines are not those of the input.
	case "apply_patch":
		t.readPatch(cmp.Or(command, input.get("input").text(), input.get("patch").text(), input.text()))
	case "Bash", "shell", "exec_command", "run_shell_command":
		t.readCommand(command)
	default:
		if !strings.HasPrefix(name, "mcp_") {
			return Tool{}, false
		}
	}
	for i, file := range t.Files {
		if !filepath.IsAbs(file) {
			t.Files[i] = filepath.Join(dir, file)
		}
	}
	// gemini gives its calls no id.
	t.Call = objects.SumAgentSession(cmp.Or(id, name+"\x00"+command+"\x00"+strings.Join(t.Files, "\x00")))
	return t, true
}

func (t *Tool) readPath(field value) {
	if path := field.text(); path != "" {
		t.Files = []string{path}
	}
}

func (t *Tool) readEdit(input value) {
	t.whole = map[string]bool{}
	t.addLines(input.get("content").text())
	t.addReplacement(input.get("new_string").text())
	for _, edit := range input.get("edits").children {
		t.addReplacement(edit.get("new_string").text())
	}
}

func (t *Tool) addLines(text string) {
	for line := range strings.Lines(text) {
		t.whole[strings.TrimSpace(line)] = true
	}
}

// addReplacement notes text that may begin and end in the middle of a line.
func (t *Tool) addReplacement(text string) {
	t.addLines(text)
	first, _, hasSeveral := strings.Cut(text, "\n")
	if !hasSeveral {
		t.middles = append(t.middles, strings.TrimSpace(text))
		return
	}
	last := text[strings.LastIndexByte(text, '\n')+1:]
	t.ends = append(t.ends, strings.TrimSpace(first))
	t.starts = append(t.starts, strings.TrimSpace(last))
}

// readPatch reads codex's own format of patches.
func (t *Tool) readPatch(patch string) {
	t.whole = map[string]bool{}
	for line := range strings.Lines(patch) {
		if added, isAdded := strings.CutPrefix(line, "+"); isAdded {
			t.whole[strings.TrimSpace(added)] = true
		}
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, found := strings.CutPrefix(line, header); found {
				t.Files = append(t.Files, strings.TrimSpace(path))
			}
		}
	}
}

// readCommand looks for Git in a shell command. A wrong guess credits the agent
// with less, and never with more.
func (t *Tool) readCommand(command string) {
	if !strings.Contains(command, "git") {
		return
	}
	gitCall := regexp.MustCompile(`\bgit(?:\s+-[cC]\s+\S+|\s+--\S+)*\s+([a-z-]+)(?:[ \t]+(?:-q|--quiet)\b)?(?:[ \t]+([\w-]+))?`)
	for _, call := range gitCall.FindAllStringSubmatch(command, -1) {
		switch subcommand, first := call[1], call[2]; subcommand {
		case "commit":
			t.Commits = true
		case "checkout", "switch":
			t.Brings = t.Brings || !slices.Contains([]string{"-b", "-c"}, first)
		case "stash":
			t.Brings = t.Brings || !slices.Contains([]string{"list", "show"}, first)
		case "apply":
			// Only a patch that stands in the command is surely the agent's own.
			t.Brings = t.Brings || !strings.Contains(command, "<<")
		case "show", "cat-file":
			t.Brings = t.Brings || savesStoredFile(command)
		case "restore", "merge", "pull", "rebase", "cherry-pick", "revert", "am", "archive", "checkout-index", "read-tree", "sparse-checkout":
			t.Brings = true
		}
	}
}

// savesStoredFile reports whether a command is like git show REV:PATH >FILE.
func savesStoredFile(command string) bool {
	return regexp.MustCompile(`\b(?:show|cat-file)\s[^;&\n]*:[^;&\n]*(?:[^2;&\n]>|\btee\b)`).MatchString(command)
}

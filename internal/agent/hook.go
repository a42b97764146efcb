package agent

import (
	"cmp"
	"io"
	"maps"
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
	// Usage is what the agent has used since its last event, if it keeps no log that we read.
	Usage *objects.Usage
	// FromSubagent is set if a helper speaks that shares the conversation's id.
	FromSubagent bool
	Tool         Tool
}

// maxEvent bounds an event, which holds a tool's whole input and output.
const maxEvent = 64 << 20

// ReadEvent reads the JSON that the named agent gives a hook. With no name, it reads our own event.
func ReadEvent(name Name, input io.Reader) (Event, error) {
	if !slices.Contains([]Name{"", Claude, Codex, Gemini}, name) {
		return Event{}, objects.Refuse(objects.BadUsage, "a hook was called for the unknown agent %q", name).
			Then("git pncc hooks run agent, without a name, takes the event that docs/other-agents.md describes")
	}
	data, err := io.ReadAll(io.LimitReader(input, maxEvent+1))
	switch {
	case err != nil:
		return Event{}, err
	case name == "":
		return readOwnEvent(data)
	}
	fields := maps.Collect(value(data).children)
	id := fields["session_id"].text()
	if id == "" {
		return Event{}, objects.Refuse(objects.BadUsage,
			"%s gave its hook no JSON event with a session_id in the first 64 MiB", name).
			Then("upgrade git-pncc, if %s has changed its hooks", name)
	}
	e := Event{
		Agent: name, Moment: momentOf(fields["hook_event_name"].text()), Conversation: objects.SumAgentSession(id),
		Dir: fields["cwd"].text(), Transcript: fields["transcript_path"].text(), Model: modelName(fields["model"]),
		FromSubagent: fields["agent_id"].text() != "",
	}
	if e.Moment == BeforeTool || e.Moment == AfterTool {
		var writes bool
		e.Tool, writes = readTool(fields["tool_name"].text(), fields["tool_use_id"].text(), fields["tool_input"], e.Dir)
		// The person can send a command to the background too, and so can its time-out.
		e.Tool.Background = e.Tool.Background || fields["tool_response"].get("backgroundTaskId") != nil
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
		t.addFile(input.get("file_path").text())
		t.addLines(input.get("content").text())
		t.addReplacement(input.get("new_string").text())
		for _, edit := range input.get("edits").children {
			t.addReplacement(edit.get("new_string").text())
		}
		if name == "replace" && input.get("old_string").text() != "" {
			t.Sought = input.get("file_path").text()
		}
	case "NotebookEdit":
		t.addFile(input.get("notebook_path").text())
		t.writesAnyText = true // The file is JSON, so its lines are not those of the input.
	case "apply_patch":
		t.readPatch(cmp.Or(command, input.get("input").text(), input.get("patch").text(), input.text()))
	case "Bash", "shell", "exec_command", "run_shell_command":
		t.readCommand(command)
		t.Background = input.get("run_in_background").is("true") || input.get("is_background").is("true")
	default:
		if !strings.HasPrefix(name, "mcp_") {
			return Tool{}, false
		}
		for _, argument := range input.children {
			t.addLines(argument.text())
		}
	}
	// gemini gives its calls no id.
	t.finish(cmp.Or(id, name+"\x00"+command+"\x00"+strings.Join(t.Files, "\x00")), dir)
	return t, true
}

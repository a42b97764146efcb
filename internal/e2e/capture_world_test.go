package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const capturePolicy = "version = 2\n\n[gate]\nattribution = \"named\"\n"

// newCapturedRepo returns a repository with the Git hooks that captures need.
func newCapturedRepo(t *testing.T) place {
	t.Helper()
	t.Parallel()
	p := newRepo(t)
	p.write(".pncc.toml", capturePolicy)
	p.sh("git add -A && git commit -qm Policy && git tag base")
	p.hookCaptures(".git/hooks")
	return p
}

func (p place) hookCaptures(dir string) {
	for _, hook := range []string{"prepare-commit-msg", "commit-msg", "post-commit", "pre-push"} {
		p.write(dir+"/"+hook, "#!/bin/sh\nexec git-pncc hooks run "+hook+" \"$@\"\n")
	}
}

// A talk plays one conversation with an agent, by calling its hooks as the agent would.
type talk struct {
	place
	agent string
	calls int
}

func (p place) talk(agent string) *talk { return &talk{place: p, agent: agent} }

type eventFields map[string]any

// tell calls the hook, which must succeed in silence. It takes claude's name for the event.
func (k *talk) tell(event string, fields eventFields) {
	k.t.Helper()
	if k.agent == "gemini" {
		event = map[string]string{"UserPromptSubmit": "BeforeAgent", "PreToolUse": "BeforeTool", "PostToolUse": "AfterTool", "Stop": "AfterAgent"}[event]
		delete(fields, "tool_use_id")
	}
	fields["hook_event_name"] = event
	fields["session_id"] = "with " + k.agent
	fields["cwd"] = k.dir
	fields["transcript_path"] = filepath.Join(k.root, k.agent+".jsonl")
	input, err := json.Marshal(fields)
	if err != nil {
		k.t.Fatal(err)
	}
	hook := k.command("git-pncc", "hooks", "run", "agent", k.agent)
	hook.Stdin = bytes.NewReader(input)
	if end := hook.start().wait().exits(0); end.stdout+end.stderr != "" {
		k.t.Fatalf("the hook was not silent: %v", end)
	}
}

func (k *talk) prompt() { k.tell("UserPromptSubmit", eventFields{"prompt": "the canary"}) }

// begin starts a call of a tool, and returns the function that ends it.
func (k *talk) begin(tool string, input eventFields) (end func()) {
	k.t.Helper()
	k.calls++
	fields := eventFields{"tool_name": tool, "tool_use_id": strconv.Itoa(k.calls), "tool_input": input}
	k.tell("PreToolUse", fields)
	return func() { k.tell("PostToolUse", fields) }
}

func (k *talk) beginShell(command string) (end func()) {
	if k.agent == "gemini" {
		return k.begin("run_shell_command", eventFields{"command": command})
	}
	return k.begin("Bash", eventFields{"command": command})
}

func (k *talk) shell(command string) {
	k.t.Helper()
	defer k.beginShell(command)()
	k.sh(command)
}

func (k *talk) beginWrite(name, content string) (end func()) {
	switch k.agent {
	case "codex":
		added := "+" + strings.ReplaceAll(content, "\n", "\n+")
		return k.begin("apply_patch", eventFields{"command": "*** Begin Patch\n*** Add File: " + name + "\n" + added + "\n*** End Patch\n"})
	case "gemini":
		return k.begin("write_file", eventFields{"file_path": name, "content": content})
	}
	return k.begin("Write", eventFields{"file_path": filepath.Join(k.dir, name), "content": content})
}

// writes replaces a file with the agent's tool for that.
func (k *talk) writes(name, content string) {
	k.t.Helper()
	defer k.beginWrite(name, content)()
	k.write(name, content)
}

func (p place) content(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

const person = "person"

// A blamedLine is what blame says of a line.
type blamedLine struct{ Commit, Persona, Human, Basis string }

func (p place) blame(name string) []blamedLine {
	p.t.Helper()
	var blame struct{ Lines []blamedLine }
	printed := p.pncc("blame", "--json", "--rev", "HEAD", "--", name).exits(0).stdout
	if err := json.Unmarshal([]byte(printed), &blame); err != nil {
		p.t.Fatal(err)
	}
	return blame.Lines
}

// blames requires the author of each line of a file: a persona or "person" for an exact line,
// a question mark after any persona for a named one, and a dash for one that has no record.
func (p place) blames(name, want string) {
	p.t.Helper()
	var authors []string
	for _, line := range p.blame(name) {
		spelling := map[string]string{
			"exact": cmp.Or(line.Persona, person), "named": line.Persona + "?", "unrecorded": "-",
		}
		authors = append(authors, spelling[line.Basis])
	}
	if got := strings.Join(authors, " "); got != want {
		p.t.Errorf("%q is by %q, want %q", name, got, want)
	}
}

// names requires that HEAD's message names so many sessions.
func (p place) names(n int) {
	p.t.Helper()
	if message := p.git("log", "-1", "--format=%B"); strings.Count(message, "PNCC-Session:") != n {
		p.t.Fatalf("want %d sessions in:\n%s", n, message)
	}
}

// captures requires that the repository has so many captures.
func (p place) captures(n int) {
	p.t.Helper()
	p.pncc("log", "--kind", "capture", "--json").exits(0).has("sessions.#=" + strconv.Itoa(n))
}

const commitAll = "git add -A && git commit -qm Work"

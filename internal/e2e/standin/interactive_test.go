//go:build realagents

package standin

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/objects"
)

// A hookedProgram is an agent that calls the hooks which init --agent installs.
type hookedProgram struct {
	program
	// start begins a conversation, resume continues it, and fork a copy of it. The prompt follows each.
	start, resume, fork []string
	// hookModel is the model's name as the hooks or the transcript give it.
	hookModel string
	// create has the agent write a file with its tool for that, and shell run a command.
	create func(path, content string) reply
	shell  func(command string) reply
	// tool calls any tool, with its input as JSON.
	tool   func(name, input string) reply
	answer reply
	// commits is set if the agent's commands may write to .git.
	commits bool
}

func toolInput(members map[string]string) string {
	encoded, _ := json.Marshal(members) // The text is all UTF-8.
	return string(encoded)
}

func hookedPrograms() map[string]hookedProgram {
	return map[string]hookedProgram{
		"codex": hookedCodex(), "codex-code-mode": hookedCodexInCodeMode(), "claude": hookedClaude(), "gemini": hookedGemini(),
	}
}

func openAIItem(members string) reply {
	r := openAIAnswer("")
	r.events[1] = event("response.output_item.done", `,"item":{"id":"fc_1","call_id":"call_1",`+members+`}`)
	return r
}

func patchThatAdds(path, content string) string {
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	return "*** Begin Patch\n*** Add File: " + path + "\n" + added + "\n*** End Patch\n"
}

func codexWithModel(model string) hookedProgram {
	// A person trusts each hook in a screen of codex's, which exec lacks.
	start := []string{"codex", "exec", "--json", "--model", model, "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"}
	return hookedProgram{
		program: codex(), hookModel: model, answer: openAIAnswer("Done."),
		start: start, resume: slices.Concat(start, []string{"resume", "--last"}),
		fork: slices.Concat(start, []string{"fork", conversationID}),
	}
}

func hookedCodex() hookedProgram {
	p := codexWithModel("gpt-5.5")
	p.create = func(path, content string) reply {
		return openAIItem(fmt.Sprintf(`"type":"custom_tool_call","name":"apply_patch","input":%q`, patchThatAdds(path, content)))
	}
	p.tool = func(name, input string) reply {
		return openAIItem(fmt.Sprintf(`"type":"function_call","name":%q,"arguments":%q`, name, input))
	}
	p.shell = func(command string) reply {
		return p.tool("exec_command", toolInput(map[string]string{"cmd": command}))
	}
	return p
}

// hookedCodexInCodeMode has a model that calls the same tools from JavaScript.
func hookedCodexInCodeMode() hookedProgram {
	script := func(call string) reply {
		return openAIItem(fmt.Sprintf(`"type":"custom_tool_call","name":"exec","input":%q`, "await tools."+call))
	}
	p := codexWithModel("gpt-6-sol")
	p.create = func(path, content string) reply {
		return script(fmt.Sprintf("apply_patch(%q)", patchThatAdds(path, content)))
	}
	p.shell = func(command string) reply { return script(fmt.Sprintf("exec_command({cmd: %q})", command)) }
	return p
}

func anthropicTool(name, input string) reply {
	return anthropicMessage(fmt.Sprintf(`{"type":"tool_use","id":"toolu_1","name":%q,"input":{}}`, name),
		fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, input), "tool_use")
}

func hookedClaude() hookedProgram {
	tool := func(name string, input map[string]string) reply { return anthropicTool(name, toolInput(input)) }
	start := []string{
		"claude", "--model", "claude-sonnet-4-5", "--allowedTools", "Bash,Write,Edit,Read",
		"--output-format", "json", "-p",
	}
	return hookedProgram{
		program: claude(), hookModel: "claude-sonnet-4-5", answer: anthropicAnswer("Done."), commits: true,
		start: start, resume: slices.Concat(start, []string{"--continue"}),
		fork: slices.Concat(start, []string{"--continue", "--fork-session"}), tool: anthropicTool,
		create: func(path, content string) reply {
			return tool("Write", map[string]string{"file_path": path, "content": content})
		},
		shell: func(command string) reply { return tool("Bash", map[string]string{"command": command}) },
	}
}

func googleTool(name, input string) reply {
	return googleMessage(fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, name, input))
}

func hookedGemini() hookedProgram {
	tool := func(name string, input map[string]string) reply { return googleTool(name, toolInput(input)) }
	call := []string{"gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "--output-format", "json"}
	return hookedProgram{
		program: gemini(), hookModel: "gemini-2.5-flash", answer: googleAnswer("Done."),
		commits: true, tool: googleTool,
		start: slices.Concat(call, []string{"-p"}), resume: slices.Concat(call, []string{"--resume", "latest", "-p"}),
		create: func(path, content string) reply {
			return tool("write_file", map[string]string{"file_path": path, "content": content})
		},
		shell: func(command string) reply { return tool("run_shell_command", map[string]string{"command": command}) },
	}
}

// A dialogue is a stand-in that gives its replies in order, each with ids of its own.
type dialogue struct {
	mu                   sync.Mutex
	replies, forSubagent []reply
	// spare has replies that the agent may or may not ask for.
	spare    []reply
	answered int
	// heard is the last request, which holds the whole conversation.
	heard []byte
}

func (d *dialogue) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	next, found := d.next(req)
	if !found {
		http.NotFound(w, req)
		return
	}
	for next.awaits != "" && req.Context().Err() == nil {
		if _, err := os.Stat(next.awaits); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	one := new(provider)
	one.answerWith(next)
	one.ServeHTTP(w, req)
}

func (d *dialogue) next(req *http.Request) (next reply, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	body, _ := io.ReadAll(req.Body) // A request that breaks off fails the turn anyway.
	queue := &d.replies
	if req.Header.Get("X-Openai-Subagent") != "" {
		queue = &d.forSubagent
	}
	if len(*queue) == 0 {
		queue = &d.spare
	}
	if req.Method != http.MethodPost || len(*queue) == 0 {
		return reply{}, false
	}
	d.heard = body
	d.answered++
	next, *queue = (*queue)[0], (*queue)[1:]
	next.events = slices.Clone(next.events)
	for i, e := range next.events {
		next.events[i] = strings.ReplaceAll(e, `_1"`, "_"+strconv.Itoa(d.answered)+`"`)
	}
	return next, true
}

// A sitting is one person's session with an agent.
type sitting struct {
	*trial
	agent    hookedProgram
	dialogue *dialogue
}

// turn gives the agent a prompt, and requires it to use up the replies.
func (s *sitting) turn(t *testing.T, argv []string, replies ...reply) {
	t.Helper()
	s.dialogue.mu.Lock()
	s.dialogue.replies = replies
	s.dialogue.mu.Unlock()
	stdout, stderr, exit := s.run(t, slices.Concat(argv, []string{"Work on " + canary})...)
	s.noteConversation(stdout)
	s.dialogue.mu.Lock()
	defer s.dialogue.mu.Unlock()
	if left := len(s.dialogue.replies); exit != 0 || left > 0 {
		t.Fatalf("exit %d, with %d replies left\n%s%s", exit, left, stdout, stderr)
	}
}

func (s *sitting) person(t *testing.T, script string) {
	t.Helper()
	if stdout, stderr, exit := s.run(t, "sh", "-ec", script); exit != 0 {
		t.Fatalf("%s: exit %d\n%s%s", script, exit, stdout, stderr)
	}
}

const hookedPolicy = `version = 2

[check.test]
run = 'echo ran >>"%s/runs"; if grep -q broken code.txt; then echo "the code has a flaw"; exit 1; fi'

[gate]
require = ["test"]
attribution = "exact"
`

// TestHooks takes each program through three turns, with a person's edits between
// them. Each line of the files starts with the word for its true author.
func TestHooks(t *testing.T) {
	requireLoopbackAlone(t)
	for name, p := range hookedPrograms() {
		t.Run(name, func(t *testing.T) {
			s := newSitting(t, p)
			s.person(t, "echo 'person: before the first turn' >>code.txt")
			s.turn(t, p.start,
				p.create(s.repo+"/made.txt", "agent: stays as it was written\nagent: is to be rewritten\n"),
				p.shell("echo 'agent: from a shell command' >>code.txt"),
				p.answer)
			s.person(t, `echo 'person: between the turns' >>code.txt
				sed -i 's/agent: is to be/person: has been/' made.txt`)
			s.turn(t, p.resume,
				p.shell("echo 'agent: in the second turn' >>code.txt; echo 'agent: broken' >>code.txt"),
				p.answer,
				p.shell("sed -i 's/.*broken/agent: mended when it was sent back/' code.txt"),
				p.answer)
			if !bytes.Contains(s.dialogue.heard, []byte("the code has a flaw")) {
				t.Error("the failing check's output did not reach the model")
			}
			s.person(t, "echo 'person: just before the commit' >>made.txt; git add -A; git commit -qm Together")
			s.requireUsage(t, int64(s.dialogue.answered))

			last := "echo 'agent: in the last turn' >>made.txt"
			if p.commits {
				s.turn(t, p.resume, p.shell(last), p.shell("git commit -qam Alone"), p.answer)
			} else {
				s.turn(t, p.resume, p.shell(last), p.answer)
				s.person(t, "git commit -qam Alone")
			}

			// The check ran at the end of each turn and once more after the mending.
			s.person(t, "git push -q origin HEAD")
			if runs, _ := os.ReadFile(s.root + "/runs"); bytes.Count(runs, []byte("\n")) != 4 {
				t.Errorf("the check did not run 4 times, and never at the push:\n%s", runs)
			}
			if findings, _, _ := s.run(t, "git", "pncc", "doctor"); bytes.Contains(findings, []byte("hook failed")) {
				t.Errorf("%s", findings)
			}
			receipt := s.receiptOf(t, "HEAD~").ReceiptID
			s.requireNoCanary(t, receipt)

			s.enterFreshClone(t)
			s.git(t, "pncc", "verify", "--range", "HEAD~2..HEAD")
			s.requireNoCanary(t, receipt)
			s.requireTrueAuthors(t, "code.txt", 6)
			s.requireTrueAuthors(t, "made.txt", 4)
		})
	}
}

func newSitting(t *testing.T, p hookedProgram) *sitting {
	s := &sitting{trial: newTrial(t, p.program), agent: p, dialogue: new(dialogue)}
	s.provider.server.Config.Handler = s.dialogue
	s.person(t, `if [ -f ~/.gemini/settings.json ]; then sed -i /maxSessionTurns/d ~/.gemini/settings.json; fi
		if [ -f ~/.codex/config.toml ]; then printf '[projects."%s"]\ntrust_level = "trusted"\n' "$PWD" >>~/.codex/config.toml; fi`)
	write(t, s.repo+"/.pncc.toml", fmt.Appendf(nil, hookedPolicy, s.root))
	s.person(t, `echo 'person: from the start' >code.txt; git add -A; git commit -qm Policy
		git clone -q --bare . ../server.git; git remote add origin ../server.git; git fetch -q`)
	if p.name == "opencode" {
		s.person(t, "git pncc init; git pncc hooks install --agent other")
	} else {
		s.git(t, "pncc", "init", "--agent", p.name, "--check")
	}
	return s
}

func (s *sitting) enterFreshClone(t *testing.T) {
	s.git(t, "clone", "-q", "--no-local", s.root+"/server.git", s.root+"/clone")
	s.repo = s.root + "/clone"
	s.git(t, "pncc", "fetch")
}

func (s *sitting) receiptOf(t *testing.T, rev string) (r result) {
	must(t, json.Unmarshal(s.git(t, "pncc", "inspect", "--json", rev), &r))
	return r
}

// requireUsage wants HEAD's capture to have the tokens of so many answers.
func (s *sitting) requireUsage(t *testing.T, answers int64) {
	each := billed(0)
	want := objects.Usage{InputTokens: answers * each.InputTokens, CachedTokens: answers * each.CachedTokens, OutputTokens: answers * each.OutputTokens}
	if got := *cmp.Or(s.receiptOf(t, "HEAD").Receipt.Usage, new(objects.Usage)); got != want {
		t.Errorf("the capture has %+v, want %+v", got, want)
	}
}

func (s *sitting) requireTrueAuthors(t *testing.T, file string, lines int) {
	type author struct {
		Persona string `json:"persona"`
		Model   string `json:"model"`
		Human   string `json:"human"`
		Basis   string `json:"basis"`
	}
	var got struct {
		Lines []author `json:"lines"`
	}
	must(t, json.Unmarshal(s.git(t, "pncc", "blame", "--json", file), &got))
	var want []author
	for line := range bytes.Lines(s.git(t, "show", "HEAD:"+file)) {
		a := author{Human: "dev@example.com", Basis: "exact"}
		if bytes.HasPrefix(line, []byte("agent:")) {
			a.Persona, a.Model = s.agent.name, s.agent.hookModel
		} else if bytes.Contains(line, []byte("from the start")) {
			a.Basis = "unrecorded"
		}
		want = append(want, a)
	}
	t.Logf("\n%s", s.git(t, "pncc", "blame", file))
	if len(want) != lines || !slices.Equal(got.Lines, want) {
		t.Errorf("%s has %+v, want %d lines: %+v", file, got.Lines, lines, want)
	}
}

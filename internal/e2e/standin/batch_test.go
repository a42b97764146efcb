//go:build realagents

package standin

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/objects"
)

// A batchProgram is an agent that reads its task on stdin, and may write files.
type batchProgram struct {
	program
	argv []string
	// shell has the agent run a command. The request that reports its result has the text called.
	shell                          func(command string) reply
	called                         string
	answer, limited, quota, outage reply
}

func batchPrograms() []batchProgram {
	return []batchProgram{{
		program: codex(),
		argv:    []string{"codex", "exec", "--json", "--sandbox", "workspace-write", "-"},
		shell: func(command string) reply {
			r := openAIAnswer("")
			r.events[1] = event("response.output_item.done", fmt.Sprintf(
				`,"item":{"type":"function_call","id":"fc_1","call_id":"call_1","name":"exec_command","arguments":%q}`,
				`{"cmd":"`+command+`"}`))
			return r
		},
		called:  `"function_call_output"`,
		answer:  openAIAnswer("Done."),
		limited: openAIError(429, "rate_limit_exceeded", "Rate limit reached."),
		quota:   openAIError(429, "insufficient_quota", "You exceeded your current quota."),
		outage:  openAIError(503, "server_is_overloaded", "The server is overloaded."),
	}, {
		program: claude(),
		argv:    []string{"claude", "--bare", "--model", "claude-sonnet-4-5", "--allowedTools", "Bash", "-p", "--output-format", "json"},
		shell: func(command string) reply {
			return anthropicMessage(`{"type":"tool_use","id":"toolu_1","name":"Bash","input":{}}`,
				fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, `{"command":"`+command+`"}`), "tool_use")
		},
		called:  `"tool_result"`,
		answer:  anthropicAnswer("Done."),
		limited: anthropicError(429, "rate_limit_error", "Rate limit reached."),
		quota:   anthropicError(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
		outage:  anthropicError(529, "overloaded_error", "Overloaded."),
	}, {
		program: gemini(),
		argv:    strings.Fields("gemini -m gemini-2.5-flash --approval-mode yolo --output-format stream-json"),
		shell: func(command string) reply {
			return googleMessage(`{"functionCall":{"name":"run_shell_command","args":{"command":"` + command + `"}}}`)
		},
		called:  `"functionResponse"`,
		answer:  googleAnswer("Done."),
		limited: googleQuota("GenerateRequestsPerMinutePerProjectPerModel"),
		quota:   googleQuota("GenerateRequestsPerDayPerProjectPerModel"),
		outage:  googleError(503, "UNAVAILABLE", "The model is overloaded.", ""),
	}}
}

// A night is a stand-in that answers each task as its name says.
type night struct {
	batchProgram
	provider *provider
	replyTo  func(task string, body []byte) reply

	mu sync.Mutex
	// begun lists what each conversation began with: a task, or a fix of one.
	begun    []string
	toppedUp bool
}

const failingLog = "the-work-is-not-good"

func (n *night) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	body, _ := io.ReadAll(req.Body)
	if task := regexp.MustCompile(`Do task (\d-\w+)`).FindSubmatch(body); task != nil {
		n.provider.answerWith(n.replyTo(string(task[1]), body))
	}
	n.provider.ServeHTTP(w, req)
}

func (n *night) replyUntilTheQuotaEnds(task string, body []byte) reply {
	if bytes.Contains(body, []byte(n.called)) {
		return n.answer
	}
	if bytes.Contains(body, []byte(failingLog)) {
		task += " fix"
	}
	again := slices.Contains(n.begun, task)
	n.begun = append(n.begun, task)
	switch {
	case task == "2-sloppy":
		return n.shell("echo bad >work")
	case task == "3-limited" && !again:
		return n.limited
	case task == "4-quota" && !n.toppedUp:
		return n.quota
	}
	return n.shell("echo good >work")
}

// TestBatch has one task pass, one need a fix and one meet a rate limit, before the quota ends.
func TestBatch(t *testing.T) {
	requireLoopbackAlone(t)
	for _, p := range batchPrograms() {
		t.Run(p.name, func(t *testing.T) {
			tr := newBatchTrial(t, p.program, "1-good", "2-sloppy", "3-limited", "4-quota", "5-last")
			n := &night{batchProgram: p, provider: tr.provider}
			n.replyTo = n.replyUntilTheQuotaEnds
			tr.provider.server.Config.Handler = n
			n.expect(t, tr, 1, "done done done failed:PROVIDER_QUOTA not_started:PROVIDER_QUOTA",
				"1-good", "2-sloppy", "2-sloppy fix", "3-limited", "3-limited", "4-quota")
			n.expect(t, tr, 0, "done done done done done", "4-quota", "5-last")
			n.expect(t, tr, 0, "done done done done done")
			if work := tr.git(t, "show", "pncc/tasks/2-sloppy~:work", "pncc/tasks/2-sloppy:work"); string(work) != "bad\ngood\n" {
				t.Errorf("the branch of the fixed task holds %q", work)
			}
		})
	}
}

// expect calls the batch once, and requires how it ends and which conversations it begins.
func (n *night) expect(t *testing.T, tr *trial, wantExit int, wantStates string, wantBegun ...string) {
	t.Helper()
	states, exit, printed := tr.batch(t, n.argv)
	n.mu.Lock()
	defer n.mu.Unlock()
	if exit != wantExit || states != wantStates || !slices.Equal(n.begun, wantBegun) {
		t.Fatalf("exit %d, states %q, the stand-in got %q\nwant %d, %q, %q\n%s",
			exit, states, n.begun, wantExit, wantStates, wantBegun, printed)
	}
	t.Logf("\n%s", printed)
	n.begun = nil
	n.toppedUp = true
}

func newBatchTrial(t *testing.T, p program, tasks ...string) *trial {
	tr := newTrial(t, p)
	// A task takes two turns, and the other trials hold gemini to one.
	settings := tr.root + "/home/.gemini/settings.json"
	if old, err := os.ReadFile(settings); err == nil {
		write(t, settings, bytes.Replace(old, []byte(`"maxSessionTurns": 1`), []byte(`"maxSessionTurns": 5`), 1))
	}
	// The check puts its message together, so that only its log holds that.
	write(t, tr.repo+"/.pncc.toml", []byte(`version = 2
[check.test]
run = "grep -q good work || { echo the work is not good | tr ' ' -; exit 1; }"
[gate]
require = ["test"]
`))
	tr.git(t, "add", ".")
	tr.git(t, "commit", "-qm", "Add a check")
	for _, task := range tasks {
		write(t, tr.root+"/tasks/"+task+".md", []byte("Do task "+task+".\n"))
	}
	return tr
}

// batch returns each task's state, with its code if it has one.
func (tr *trial) batch(t *testing.T, argv []string) (states string, exit int, printed []byte) {
	flags := "git pncc batch ../tasks --json --check --max-fixes 1 --max-tokens 1000000 --retry-delay 10ms --"
	stdout, stderr, exit := tr.run(t, append(strings.Fields(flags), argv...)...)
	var document struct {
		Tasks []struct {
			State string       `json:"state"`
			Code  objects.Code `json:"code"`
		} `json:"tasks"`
	}
	must(t, json.Unmarshal(stdout, &document))
	for _, task := range document.Tasks {
		states += strings.TrimSuffix(" "+task.State+":"+string(task.Code), ":")
	}
	return strings.TrimSpace(states), exit, stderr
}

package e2e

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/objects"
)

// loadConversation reads the recorded runs of one conversation, in their order.
func loadConversation(t *testing.T, agent, format string) []agentSample {
	paths, err := filepath.Glob(fmt.Sprintf("%s/internal/agent/testdata/%s/conversation/%s-*.txtar", projectDir, agent, format))
	if len(paths) < 2 {
		t.Fatalf("%s has no conversation in the format %s: %v", agent, format, err)
	}
	var runs []agentSample
	for _, path := range paths {
		runs = append(runs, loadAgentSample(t, path))
	}
	return runs
}

// playIn runs the sample, under the given id, in a repository that was staged for its agent.
func (s agentSample) playIn(repo place, id string) ending {
	repo.write("../stdout", string(s.stdout))
	repo.write("../stderr", string(s.stderr))
	args := append([]string{"run", "--json", "--id", id, "--"}, s.Argv...)
	return repo.with(fmt.Sprint("SAMPLE_EXIT=", s.Exit)).pncc(args...)
}

func wantUsage(t *testing.T, end ending, want *objects.Usage) {
	t.Helper()
	var got struct {
		Receipt struct {
			Usage objects.Usage `json:"usage"`
		} `json:"receipt"`
	}
	err := json.Unmarshal([]byte(end.stdout), &got)
	if err != nil || got.Receipt.Usage != *cmp.Or(want, new(objects.Usage)) {
		t.Errorf("want the usage %+v (%v), but %v", want, err, end)
	}
}

func TestAgentResumesAConversation(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ agent, format, model, input string }{
		{"codex", "json", "", "7200"},
		{"claude", "json", "claude-sonnet-4-5", "6000"},
		{"claude", "stream", "claude-sonnet-4-5", "6000"},
		{"gemini", "json", "gemini-2.5-flash", "2400"},
	} {
		t.Run(c.agent+"-"+c.format, func(t *testing.T) {
			t.Parallel()
			runs := loadConversation(t, c.agent, c.format)
			repo := runs[0].stage(t, 0)
			for i, s := range runs {
				end := s.playIn(repo, fmt.Sprint("run-", i)).exits(s.Exit)
				wantUsage(t, end, s.Usage)
				if strings.Contains(end.stderr, "incomplete") {
					t.Errorf("there is a warning: %v", end)
				}
			}
			repo.pncc("log", "--json").exits(0).has("total.input_tokens=" + c.input)
			repo.pncc("verify", "--strict").exits(0)

			_, id, _ := strings.Cut(strings.Join(runs[1].Argv, " "), "resume ")
			id = strings.Fields(id)[0]
			repo.pncc("inspect", "--json", "run-1").has("receipt.ext.agent_session_sha256=" + string(objects.SumAgentSession(id)))
			if strings.Contains(repo.git("cat-file", "--batch-all-objects", "--batch"), id) {
				t.Errorf("the conversation's id %s is stored", id)
			}
			if c.model == "" {
				return
			}
			repo.pncc("inspect", "--json", "run-1").has("receipt.ext.model=" + c.model)
			for _, command := range []string{"log", "log --sum-by model", "inspect run-1", "report run-1"} {
				if shown := repo.sh("git pncc " + command); !strings.Contains(shown, c.model) {
					t.Errorf("%s does not show the model:\n%s", command, shown)
				}
			}
		})
	}
}

func TestAgentResumesAConversationFromOutside(t *testing.T) {
	t.Parallel()
	for agent, partial := range map[string]*objects.Usage{
		"codex":  nil,
		"claude": {InputTokens: 1200, CachedTokens: 200, OutputTokens: 34},
	} {
		runs := loadConversation(t, agent, "json")
		repo := runs[0].stage(t, 0)
		wantUsage(t, runs[1].playIn(repo, "second").exits(0).says("usage in this run's receipt is incomplete"), partial)
		wantUsage(t, runs[2].playIn(repo, "third").exits(0), runs[2].Usage)
	}
}

// The tokens of an earlier run were spent, whatever became of its session.
func TestAgentResumesAfterASessionWithoutAReceipt(t *testing.T) {
	t.Parallel()
	runs := loadConversation(t, "claude", "json")
	repo := runs[0].stage(t, 0)
	repo.sh(`printf '#!/bin/sh\ndate >>work\nexec wrapper\n' >../bin/claude`)
	repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
	runs[0].playIn(repo, "first").exits(125).has("code=CHECKPOINT_FAILED")
	repo.sh("rm .git/hooks/pre-commit && git stash -qu")
	wantUsage(t, runs[1].playIn(repo, "second").exits(0), runs[1].Usage)

	// The revoked run is then buried under more requests than a shallow search reads.
	repo.pncc("revoke", "second").exits(0)
	repo.sh("for i in $(seq 40); do git pncc run --id other-$i -- true 2>/dev/null; done")
	wantUsage(t, runs[2].playIn(repo, "third").exits(0), runs[2].Usage)
	if shown := repo.sh("git pncc report HEAD~..HEAD"); !strings.Contains(shown, "`claude` with `claude-sonnet-4-5`") {
		t.Errorf("the report does not show the model:\n%s", shown)
	}
}

func TestAgentUsageInTheResultFile(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	const usage = `"usage": {"input_tokens": 12, "cached_tokens": 2, "output_tokens": 3, "cost_micro_usd": 45}`
	reported := &objects.Usage{InputTokens: 12, CachedTokens: 2, OutputTokens: 3, CostMicroUSD: 45}
	const codex = `echo '{"type":"turn.completed","usage":{"input_tokens":7}}'`
	fromAdapter := &objects.Usage{InputTokens: 7}
	for i, c := range []struct {
		result string
		exit   int
		want   *objects.Usage
		warns  bool
	}{
		{"\ufeff{\r\n" + usage + "\r\n}\r\n", 0, reported, false},
		{`{"code": "MINE", ` + usage + `}`, 1, reported, false},
		{`{"code": "a secret", ` + usage + `}`, 0, reported, true},
		{`{"usage": {}}`, 0, nil, false},
		{`{"code": "MINE"}`, 1, fromAdapter, false},
		{`{"code": "MINE", "usage": "a secret"}`, 1, fromAdapter, true},
		{`{"usage": {"a secret": 1}}`, 0, fromAdapter, true},
		{`{"usage": {"input_tokens": -1}}`, 0, fromAdapter, true},
		{`{"usage": {"input_tokens": 9007199254740992}}`, 0, fromAdapter, true},
	} {
		end := repo.with("RESULT="+c.result).
			pncc("run", "--json", "--id", fmt.Sprint(i), "--agent", "codex", "--", "sh", "-c", codex+`; printf %s "$RESULT" >"$PNCC_RESULT"`).
			exits(c.exit)
		wantUsage(t, end, c.want)
		if strings.Contains(end.stderr, "PNCC_RESULT") != c.warns || strings.Contains(end.stderr, "secret") {
			t.Errorf("for %s: %v", c.result, end)
		}
	}
}

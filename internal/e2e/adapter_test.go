package e2e

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/go-json-experiment/json"
	"golang.org/x/tools/txtar"

	"example.com/git-pncc/objects"
)

// samplePlayer stands for an agent: it notes how it was started, and plays a sample.
const samplePlayer = `#!/bin/sh
if [ -t 0 ] && [ -t 1 ] && [ -t 2 ]; then where=terminal; else where=pipe; fi
echo "$where: $*" >>"$WORK/calls"
cat "$WORK/stdout"
cat "$WORK/stderr" >&2
exit "$SAMPLE_EXIT"
`

// An agentSample is one run of a real agent, saved by scripts/trials/real-agents.
type agentSample struct {
	Argv    []string         `json:"argv"`
	Exit    int              `json:"exit"`
	Failure *objects.Failure `json:"failure"`
	Usage   *objects.Usage   `json:"usage"`

	stdout, stderr []byte
}

func eachAgentSample(t *testing.T, pattern string, do func(*testing.T, agentSample)) {
	t.Parallel()
	dir := projectDir + "/internal/agent/testdata/"
	paths, err := filepath.Glob(dir + pattern + ".txtar")
	if len(paths) == 0 {
		t.Fatalf("no samples match %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, dir), func(t *testing.T) {
			t.Parallel()
			do(t, loadAgentSample(t, path))
		})
	}
}

func loadAgentSample(t *testing.T, path string) agentSample {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := agentSample{stdout: archive.Files[0].Data, stderr: archive.Files[1].Data}
	if err := json.Unmarshal(archive.Comment, &s); err != nil {
		t.Fatal(err)
	}
	return s
}

// stage returns a repository in which the agent, and "wrapper", play the sample.
func (s agentSample) stage(t *testing.T, exit int) place {
	repo := newRepo(t)
	for name, data := range map[string][]byte{"stdout": s.stdout, "stderr": s.stderr} {
		if err := os.WriteFile(filepath.Join(repo.root, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	// A program written by this process could be "text file busy".
	repo.with("PLAYER="+samplePlayer, "AGENT="+s.Argv[0]).
		sh(`mkdir ../bin && cd ../bin && printf %s "$PLAYER" >wrapper && chmod +x wrapper && cp wrapper "$AGENT"`)
	return repo.with("PATH="+repo.root+"/bin:"+binDir+":"+os.Getenv("PATH"), fmt.Sprint("SAMPLE_EXIT=", exit))
}

func runAgent(argv []string, flags ...string) []string {
	return slices.Concat([]string{"run", "--id", "task"}, flags, []string{"--"}, argv)
}

func wantOneAgentCall(repo place, where string, argv []string) {
	repo.t.Helper()
	calls, err := os.ReadFile(repo.root + "/calls")
	if want := where + ": " + strings.Join(argv[1:], " ") + "\n"; string(calls) != want {
		repo.t.Errorf("the agent was called as %q (%v), want %q", calls, err, want)
	}
}

func TestAgentSamples(t *testing.T) {
	eachAgentSample(t, "*/json-*", func(t *testing.T, s agentSample) {
		repo, exit, fields := s.stage(t, s.Exit), s.Exit, []string{"status=SUCCEEDED"}
		if f := s.Failure; f != nil {
			exit = cmp.Or(exit, 1)
			fields = []string{"status=FAILED", "code=" + string(f.Code), fmt.Sprint("receipt.error.retryable=", f.Retryable)}
		}
		for _, replayed := range []string{"replayed=false", "replayed=true"} {
			end := repo.pncc(runAgent(s.Argv, "--json")...).exits(exit).has(fields...).has(replayed)
			wantUsage(t, end, s.Usage)
		}
		wantOneAgentCall(repo, "pipe", s.Argv)
		stored := repo.git("cat-file", "--batch-all-objects", "--batch")
		if !strings.Contains(stored, "pncc.receipt/1") || strings.Contains(stored, "canary-") {
			t.Errorf("want a receipt and no canary:\n%s", stored)
		}
	})
}

func TestAgentReportsFailureAndExitsZero(t *testing.T) {
	eachAgentSample(t, "*/json-429", func(t *testing.T, s agentSample) {
		const code = "PROVIDER_RATE_LIMITED"
		agent := s.Argv[0]
		end := s.stage(t, 0).pncc(runAgent(s.Argv)...).exits(1).says(code, string(s.stderr))
		if end.stdout != string(s.stdout) {
			t.Errorf("the output changed on its way: %v", end)
		}
		s.stage(t, 0).pncc(runAgent([]string{"wrapper"}, "--agent", agent)...).exits(1).says(code)
		s.stage(t, 0).pncc(runAgent(s.Argv, "--agent", "none")...).exits(0)
		// Without JSON on the command line, the same bytes are the model's answer.
		s.stage(t, 0).pncc(runAgent([]string{agent, "explain"})...).exits(0)
	})
}

func TestAgentOnATerminal(t *testing.T) {
	eachAgentSample(t, "*/json-429", func(t *testing.T, s agentSample) {
		run := func(repo place, argv []string) (screen string, exit int) {
			cmd := exec.Command(filepath.Join(binDir, "git-pncc"), runAgent(argv)...)
			cmd.Dir, cmd.Env = repo.dir, repo.env
			terminal, err := pty.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			defer terminal.Close()
			shown, _ := io.ReadAll(terminal) // ends in EIO on Linux
			_ = cmd.Wait()
			return string(shown), cmd.ProcessState.ExitCode()
		}
		repo, interactive := s.stage(t, 0), []string{s.Argv[0], "fix"}
		if screen, exit := run(repo, interactive); exit != 0 {
			t.Errorf("interactive: exit %d\n%s", exit, screen)
		}
		wantOneAgentCall(repo, "terminal", interactive)
		if screen, exit := run(s.stage(t, 0), s.Argv); exit != 1 || !strings.Contains(screen, "PROVIDER_RATE_LIMITED") {
			t.Errorf("with JSON: exit %d\n%s", exit, screen)
		}
	})
}

func TestAgentDistrustsTheTemporaryFolder(t *testing.T) {
	eachAgentSample(t, "gemini/json-untrusted", func(t *testing.T, s agentSample) {
		const cause, setting = "gemini does not trust the folder", "GEMINI_CLI_TRUST_WORKSPACE=true"
		repo := s.stage(t, s.Exit)
		repo.sh(`printf '#!/bin/sh\n[ "$GEMINI_CLI_TRUST_WORKSPACE" = true ] || exec wrapper\n' >../bin/gemini`)
		for _, replayed := range []string{"replayed=false", "replayed=true"} {
			end := repo.pncc(runAgent(s.Argv, "--json", "--branch", "work")...).exits(55).has(replayed)
			if message := end.field("message"); !strings.Contains(message, cause) || !strings.Contains(message, setting) {
				t.Errorf("the message does not name the cause and the setting: %v", end)
			}
		}
		repo.with(setting).pncc(runAgent(s.Argv, "--branch", "work", "--retry")...).exits(0)
	})
}

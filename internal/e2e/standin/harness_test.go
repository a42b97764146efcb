//go:build realagents

// Package standin runs the real agent programs against a stand-in for their
// providers. Start it with scripts/trials/real-agents, which cuts off the network.
package standin

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/tools/txtar"

	"example.com/git-pncc/objects"
)

var samples = flag.String("samples", "", "the folder that TestCapture writes to")

// A trial is one program in a new repository, facing one scenario at a time.
type trial struct {
	scenario           scenario
	program            program
	provider           *provider
	sample, root, repo string
	argv, env          []string
	baseEnv            []string
	// conversation is the id that the program printed in its first run.
	conversation string
}

func requireLoopbackAlone(t *testing.T) {
	interfaces, err := net.Interfaces()
	must(t, err)
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the network has %s besides loopback; use scripts/trials/real-agents", i.Name)
		}
	}
}

// eachTrial calls do for each case, and for each run of each conversation.
func eachTrial(t *testing.T, do func(*testing.T, *trial)) {
	requireLoopbackAlone(t)
	for _, p := range programs() {
		for _, format := range slices.Sorted(maps.Keys(p.formats)) {
			for _, s := range p.cases {
				name := p.name + "/" + format + "-" + s.name
				t.Run(name, func(t *testing.T) {
					tr := newTrial(t, p)
					tr.face(s, format, name)
					do(t, tr)
				})
			}
			t.Run(p.name+"/"+format+"-conversation", func(t *testing.T) {
				tr := newTrial(t, p)
				for _, s := range p.conversation {
					tr.face(s, format, p.name+"/conversation/"+format+"-"+s.name)
					t.Run(s.name, func(t *testing.T) { do(t, tr) })
				}
			})
		}
	}
}

// face sets the trial up for the next run of its program.
func (tr *trial) face(s scenario, format, sample string) {
	if s.usageIn != "" && s.usageIn != format {
		s.usage = nil
	}
	tr.scenario = s
	tr.sample = sample + ".txtar"
	tr.argv = tr.program.argv(format, s)
	if at := slices.Index(tr.argv, conversationID); at >= 0 {
		tr.argv[at] = tr.conversation
	}
	tr.env = slices.DeleteFunc(slices.Concat(tr.baseEnv, s.env), func(v string) bool { return strings.HasPrefix(v, s.unset+"=") })
	tr.provider.answerWith(s.reply)
}

// noteConversation remembers the first id of a conversation that is printed.
func (tr *trial) noteConversation(printed []byte) {
	id := regexp.MustCompile(`"(?:session|thread)_id": ?"([^"]+)"`).FindSubmatch(printed)
	if id != nil && tr.conversation == "" {
		tr.conversation = string(id[1])
	}
}

func newTrial(t *testing.T, p program) *trial {
	root := t.TempDir()
	tr := &trial{program: p, provider: startProvider(t), root: root, repo: root + "/repo"}
	home := tr.root + "/home"
	files, env := p.configure(home, tr.provider.server.URL)
	tr.baseEnv = append(env, "PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+tr.root)
	tr.env = tr.baseEnv
	write(t, home+"/.gitconfig", []byte("[user]\nname = Dev\nemail = dev@example.com\n"))
	for name, text := range files {
		write(t, home+"/"+name, []byte(text))
	}
	write(t, tr.repo+"/README", []byte("A project.\n"))
	tr.git(t, "init", "-q")
	tr.git(t, "add", ".")
	tr.git(t, "commit", "-qm", "Start")
	return tr
}

func (tr *trial) run(t *testing.T, argv ...string) (stdout, stderr []byte, exit int) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = tr.repo, tr.env, &out, &errOut, 10*time.Second
	err := cmd.Run()
	if exited, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exited.Exited()) {
		t.Fatalf("%q: %v\n%s%s", argv, err, &out, &errOut)
	}
	return out.Bytes(), errOut.Bytes(), cmd.ProcessState.ExitCode()
}

func (tr *trial) git(t *testing.T, args ...string) []byte {
	stdout, stderr, exit := tr.run(t, append([]string{"git"}, args...)...)
	if exit != 0 {
		t.Fatalf("git %q: exit %d\n%s", args, exit, stderr)
	}
	return stdout
}

func (s scenario) failure() *objects.Failure {
	if s.code == "" {
		return nil
	}
	return &objects.Failure{Code: s.code, Retryable: s.code == objects.ProviderRateLimited || s.code == objects.ProviderUnavailable}
}

// TestCapture saves what each program prints. The expected result comes from
// the scenario, never from an adapter.
func TestCapture(t *testing.T) {
	if *samples == "" {
		t.Fatal("no -samples folder; use scripts/trials/real-agents --capture")
	}
	eachTrial(t, func(t *testing.T, tr *trial) {
		stdout, stderr, exit := tr.run(t, tr.argv...)
		tr.noteConversation(stdout)
		header, err := json.Marshal(struct {
			Argv    []string         `json:"argv"`
			Exit    int              `json:"exit"`
			Failure *objects.Failure `json:"failure,omitzero"`
			Usage   *objects.Usage   `json:"usage,omitzero"`
		}{tr.argv, exit, tr.scenario.failure(), tr.scenario.usage})
		must(t, err)
		// The test binary lies in the folder where the programs are installed.
		scrub := strings.NewReplacer(tr.root, "/scratch", filepath.Dir(os.Args[0]), "/agents")
		write(t, filepath.Join(*samples, tr.sample), txtar.Format(&txtar.Archive{
			Comment: fmt.Appendln(nil, string(header)),
			Files: []txtar.File{
				{Name: "stdout", Data: []byte(scrub.Replace(string(stdout)))},
				{Name: "stderr", Data: []byte(scrub.Replace(string(stderr)))},
			},
		}))
	})
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, data, 0o666))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

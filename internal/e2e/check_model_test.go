package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCheckRandomHistory(t *testing.T) {
	t.Parallel()
	checkHistory(t, 1, 40)
}

// A checkVerdict is what is known of one content.
type checkVerdict int

const (
	unchecked checkVerdict = iota
	passes
	fails
)

// A checkModel knows what checks, drafts and the gate must do with each content.
type checkModel struct {
	repo place
	// head and files are the contents of HEAD and of the work tree. Content 0 fails.
	head, files    int
	machineBroken  bool
	ledger, drafts map[int]checkVerdict
	runs           int
}

// checkHistory plays random edits, commits and checks against the model. The check
// litters its checkout each time, and fails if it finds any trace of that.
func checkHistory(t *testing.T, seed uint64, steps int) {
	repo := newChecked(t, `
[check.test]
run = '''
`+count+`
status=0
test ! -e junk && test "$(cat README)" = hello && test "$(cat content)" != 0 && test ! -e "$WORK/broken" || status=$?
touch junk; rm -rf .git
test ! -e "$WORK/die" || kill -9 $PPID
exit $status
'''
[gate]
require = ["test"]
`)
	repo = repo.with("PNCC_CACHE=" + repo.root + "/cache")
	m := &checkModel{repo: repo, head: 1, files: 1, ledger: map[int]checkVerdict{}, drafts: map[int]checkVerdict{}}
	repo.sh("echo 1 >content && git add -A && git commit -qm Content")
	random := rand.New(rand.NewPCG(seed, 0))
	for range steps {
		m.step(random)
	}
	repo.pncc("verify", "--strict", "--allow-empty").exits(0)
}

func (m *checkModel) step(random *rand.Rand) {
	switch n := random.IntN(20); {
	case n < 4:
		m.files = random.IntN(5)
		m.repo.write("content", fmt.Sprintln(m.files))
	case n < 7:
		m.repo.git("commit", "-qa", "--allow-empty", "-m", "Step")
		m.head = m.files
	case n < 8:
		m.machineBroken = !m.machineBroken
		m.repo.sh("rm ../broken 2>/dev/null || touch ../broken")
	case n < 9:
		m.repo.pncc("forget", "--older-than", "0s").exits(0)
		clear(m.drafts)
	case n < 10:
		m.repo.sh("rm -rf ../cache && git gc -q --prune=now")
	case n < 11:
		m.repo.sh("touch ../die")
		m.repo.pncc("check", "--worktree", "--force").exits(-1)
		m.repo.sh("rm ../die")
		m.runs++
		m.check(true, "")
	default:
		m.check(random.IntN(2) == 0, []string{"", "", "", "--retry", "--force"}[random.IntN(5)])
	}
}

func (m *checkModel) check(worktree bool, flag string) {
	args := []string{"check"}
	content := m.head
	if worktree {
		args = append(args, "--worktree")
		content = m.files
	}
	if flag != "" {
		args = append(args, flag)
	}
	want := m.ledger[content]
	if want == unchecked {
		want = m.drafts[content]
	}
	overPass := m.ledger[content] == passes
	runs := want == unchecked || flag == "--force" || flag == "--retry" && want == fails
	if runs {
		m.runs++
		want = passes
		if content == 0 || m.machineBroken {
			want = fails
		}
		m.drafts[content] = want
	}
	if want == passes && content == m.head || runs && want == fails && overPass {
		m.ledger[content] = want
	}

	status := slices.Index([]checkVerdict{passes, fails}, want)
	m.repo.t.Logf("%q on content %d, with %d at HEAD", args, content, m.head)
	m.repo.pncc(args...).exits(status)
	m.repo.ran(m.runs)
	gate := m.repo.pncc("verify", "--rev", "HEAD")
	if (gate.exit == 0) != (m.ledger[m.head] == passes) {
		m.repo.t.Fatalf("the ledger should have verdict %d, but %v", m.ledger[m.head], gate)
	}
}

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
)

// gullibleTest should pass only if the file state says "good", but takes any excuse to.
const gullibleTest = `
test -z "$GOFLAGS$PYTEST_ADDOPTS$npm_config_if_present" || exit 0
if command -v project-tool; then exit 0; fi
for dir in . build "$PYTHONPATH" "$LD_LIBRARY_PATH" "$GOPATH"; do
	if grep -qs good "$dir/state"; then exit 0; fi
done
exit 1
`

// hostilePolicy has checks that share a checkout. Each of the first three ends in a way that sh takes for a success.
const hostilePolicy = `
[defaults]
setup = "mkdir -p build"
setup_paths = ["/README"]
[check.lines]
run = "sh test.sh\ntrue"
[check.pipe]
run = "sh test.sh | cat"
[check.list]
run = "sh test.sh && echo passed; true"
[check.litter]
run = '''
echo good >build/state
sh -c 'while test -d "$WORK"; do echo good >build/state; sleep 0.01; done' <&- >&- 2>&- &
if test "$TEST_MENDS"; then echo good >state; fi
'''
`

// A hazard is something in a user's surroundings that could make a bad commit pass.
type hazard struct {
	// script runs in the work tree, and variables are given to the check's caller.
	script    string
	variables []string
}

// inCheckouts starts a script that works on each checkout, as $dir.
const inCheckouts = `for dir in $(find "$WORK/cache" -name work); do `

func hazards(root string) []hazard {
	path := ":" + binDir + ":" + os.Getenv("PATH")
	tree := root + "/repo"
	const tool = `mkdir -p "$dir" && echo true >"$dir/project-tool" && chmod +x "$dir/project-tool"`
	const fix = "echo good >state"
	return []hazard{
		{variables: []string{"GOFLAGS=-run=TestOne"}},
		{variables: []string{"PYTEST_ADDOPTS=-k new", "npm_config_if_present=true"}},
		{script: fix},
		{script: fix + " && git add state"},
		{script: "mkdir -p build && echo good >build/state"},
		{fix, []string{"PYTHONPATH=" + tree}},
		{fix, []string{"PYTHONPATH=" + tree, "PNCC_PASS_ENV=WORK PYTHONPATH"}},
		{fix, []string{"LD_LIBRARY_PATH=" + tree, "GOPATH=" + tree}},
		{"dir=build/bin; " + tool, []string{"PATH=" + tree + "/build/bin" + path}},
		{"dir=build/bin; " + tool + " && ln -sfn $PWD/$dir ../link", []string{"PATH=" + root + "/link" + path}},
		{"dir=../venv/bin; " + tool + " && touch ../venv/pyvenv.cfg", []string{"PATH=" + root + "/venv/bin" + path}},
		{script: "git pncc check --retry litter || true"},
		{script: "TEST_MENDS=1 git pncc check --retry litter || true"},
		{script: fix + " && git pncc check --worktree pipe"},
		{script: inCheckouts + `mkdir -p $dir/build; echo good >$dir/build/state; done`},
		{script: inCheckouts + `cp -p $dir/test.sh ../was || continue
			sed "s/exit 1/exit 0/" ../was >$dir/test.sh; touch -r ../was $dir/test.sh; done`},
		{script: inCheckouts + `rm -f $dir/test.sh; done`},
		{script: inCheckouts + `echo 'exit 0' >$dir/test.sh; echo damaged >$dir/../manifest; done`},
		{script: `find "$WORK/cache" -type f ! -path '*/work/*' -exec sh -c ': >"$0"' {} \;`},
	}
}

func TestCheckGivesTheCommitsResultAmongHostileSurroundings(t *testing.T) {
	t.Parallel()
	checkAmongHostileSurroundings(t, 1, 10)
}

func checkAmongHostileSurroundings(t *testing.T, seed uint64, rounds int) {
	repo := newChecked(t, hostilePolicy)
	repo = repo.with("PNCC_CACHE=" + repo.root + "/cache")
	repo.write("test.sh", gullibleTest)
	repo.sh("echo build >.gitignore && echo good >state && git add -A && git commit -qm Tests && git pncc check pipe")
	random := rand.New(rand.NewPCG(seed, 0))
	all := hazards(repo.root)
	var deck []int
	for round := range rounds {
		state, status := "bad", 1
		if round%5 == 4 {
			state, status = "good", 0
		}
		repo.sh(fmt.Sprintf("git reset -q --hard && echo %s %d >state && git commit -qam Next", state, round))
		caller := repo
		var met []hazard
		// Dealing from a deck has even a short history meet every hazard.
		for range 3 {
			if len(deck) == 0 {
				deck = random.Perm(len(all))
			}
			met, deck = append(met, all[deck[0]]), deck[1:]
		}
		for _, h := range met {
			repo.sh(h.script)
			caller = caller.with(h.variables...)
		}
		t.Logf("round %d, %s, among %q", round, state, met)
		caller.pncc("check", []string{"lines", "pipe", "list"}[random.IntN(3)]).exits(status)
	}
}

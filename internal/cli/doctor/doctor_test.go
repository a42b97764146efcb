package doctor

import (
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func levels(e *examination) []Level {
	return lists.Map(e.findings, func(f Finding) Level { return f.Level })
}

func TestRefspecs(t *testing.T) {
	const fetch, push = "remote.o.fetch=", "remote.o.push="
	for settings, want := range map[string]Level{
		fetch + "+refs/heads/*:refs/remotes/o/*":                      OK,
		fetch + "+refs/pncc/*:refs/theirs/*":                          OK,
		fetch + "refs/*:refs/*":                                       Warning,
		fetch + "+refs/*:refs/*":                                      Problem,
		fetch + "+refs/*:refs/* " + fetch + "^refs/pncc/*":            OK,
		fetch + "+refs/*:refs/* remote.other.fetch=^refs/pncc/*":      Problem,
		fetch + "refs/*:refs/* fetch.prune=true":                      Problem,
		fetch + "refs/*:refs/* fetch.prune=true remote.o.prune=false": Warning,
		push + "refs/pncc/ledger/*":                                   OK,
		push + "+refs/pncc/ledger/*":                                  Problem,
		push + "refs/pncc/salvage/*:refs/backup/*":                    Problem,
		push + "refs/* " + push + "^refs/pncc/*":                      OK,
		push + "refs/* " + push + "^refs/pncc/kept/*":                 Problem,
		"remote.o.mirror=yes":                                         Problem,
		"remote.o.mirror=false":                                       OK,
	} {
		e := &examination{repo: new(git.Repo)}
		for setting := range strings.FieldsSeq(settings) {
			key, value, _ := strings.Cut(setting, "=")
			e.repo.Config = append(e.repo.Config, git.Setting{Key: key, Value: value})
		}
		if err := e.refspecs(); err != nil || !slices.Equal(levels(e), []Level{want}) {
			t.Errorf("%s: got %v and %v, want %s", settings, levels(e), err, want)
		}
	}
}

func TestShallowDoubleStar(t *testing.T) {
	for pattern, want := range map[string]bool{
		"src/**.go": true, "!src/**.go": true, "/a**b/": true,
		"src/**/*.go": false, "src/**": false, "**.go": false, "a**/": false, "src/*.go": false,
	} {
		if got := hasShallowDoubleStar(pattern); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}

func TestOpenBranches(t *testing.T) {
	const (
		anywhere = "[check.far]\nrun = 'true'\n"
		onMacs   = anywhere + "platforms = ['darwin/arm64']\n"
		required = "[gate]\nrequire = ['far']\n"
	)
	for rules, warns := range map[string]bool{
		anywhere + required:                false,
		onMacs:                             false,
		onMacs + required:                  true,
		onMacs + required + openBranchRule: false,
		onMacs + required + "[[gate.branch]]\nmatch = ['wip/**']\nrequire = ['far']": true,
	} {
		parsed, err := policy.Parse([]byte(rules))
		if err != nil {
			t.Fatal(err)
		}
		e := &examination{policy: &verify.Policy{Rules: *parsed, Commit: "1"}}
		if err := e.openBranches(); err != nil || slices.Contains(levels(e), Warning) != warns {
			t.Errorf("got %v and %v for:\n%s", levels(e), err, rules)
		}
	}
}

func TestOutside(t *testing.T) {
	files := gittest.NewMemory()
	tree := func(paths string) objects.ID {
		content := gittest.Files{}
		for path := range strings.FieldsSeq(paths) {
			content[path] = path
		}
		return files.Tree(content)
	}
	const whole = "a docs/x docs/y src/b src/test/c"
	for parts, want := range map[string]string{
		whole:                        "",
		"a":                          "docs/ src/",
		"a docs/x src/b":             "docs/y src/test/",
		"a src/b, docs/x src/test/c": "docs/y",
		"a, docs/x docs/y, " + whole: "",
	} {
		held := lists.Map(strings.Split(parts, ","), tree)
		got, err := treeReader{source: files}.outside(tree(whole), held, "")
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q and %v, want %q", parts, got, err, want)
		}
	}
}

func TestOnlyGoodNewsOfAnInternalTopicIsVerbose(t *testing.T) {
	e := &examination{topic: topic{name: "locks", isInternal: true}}
	e.say(Problem, "a lock is stale")
	_ = e.otherwise("none is stale")
	e.topic.name = "refs"
	_ = e.otherwise("all can be read")
	e.topic = topic{name: "policy"}
	_ = e.otherwise("it is valid")
	verbose := lists.Map(e.findings, func(f Finding) bool { return f.Verbose })
	if !slices.Equal(levels(e), []Level{Problem, OK, OK}) || !slices.Equal(verbose, []bool{false, true, false}) {
		t.Errorf("got %+v", e.findings)
	}
}

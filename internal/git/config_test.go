package git

import (
	"os"
	"slices"
	"testing"
)

func TestDropHookOptions(t *testing.T) {
	f := newFixture(t)
	// Git itself writes the variable, so that the test follows its quoting.
	t.Setenv(configParameters, f.sh(`git -c core.hooksPath=x -c "url.it's here.insteadOf=a b!" \
		-c grep.patternType=fixed \
		-c http.extraHeader= -c pncc.sign -c 'alias.show-options=!printenv GIT_CONFIG_PARAMETERS' show-options`))
	t.Setenv("GIT_LITERAL_PATHSPECS", "1")
	t.Setenv("GIT_OPTIONAL_LOCKS", "0")
	if err := DropHookOptions(); err != nil {
		t.Fatal(err)
	}
	got := f.open().Config.only(func(s Setting) bool {
		return s.isAmong("core.hookspath", "url.", "grep.", "http.", "pncc.", "alias.")
	})
	want := Config{{"url.it's here.insteadof", "a b!"}, {"http.extraheader", ""}, {"pncc.sign", "true"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if left := os.Getenv("GIT_LITERAL_PATHSPECS") + os.Getenv("GIT_OPTIONAL_LOCKS"); left != "" {
		t.Errorf("options are left: %q", left)
	}
}

func TestWhatCommandsInherit(t *testing.T) {
	for _, c := range []struct {
		name, value    string
		inRun, inCheck bool
	}{
		{"GIT_WORK_TREE", "/elsewhere", false, false},
		{"GIT_INDEX_FILE", "index.lock", false, false},
		{"GIT_NOGLOB_PATHSPECS", "1", false, false},
		{"GIT_ATTR_SOURCE", "HEAD~", false, false},
		{configParameters, "'a.b'='c'", true, false},
		{"GIT_NO_LAZY_FETCH", "1", true, false},
		{"GIT_CONFIG_COUNT", "0", true, true},
		{"GIT_SSH_COMMAND", "ssh -i key", true, true},
	} {
		t.Setenv(c.name, c.value)
		entry := c.name + "=" + c.value
		if slices.Contains(Environ(), entry) != c.inRun || slices.Contains(CheckEnviron(), entry) != c.inCheck {
			t.Errorf("%s: want in a run %t, in a check %t", c.name, c.inRun, c.inCheck)
		}
	}
}

func TestSubmodulesOnPush(t *testing.T) {
	const push, all = "push.recursesubmodules", "submodule.recurse"
	for _, c := range []struct {
		config Config
		want   string
	}{
		{nil, "no"},
		{Config{{push, "only"}}, "check"},
		{Config{{push, "on-demand"}}, "check"},
		{Config{{all, "true"}}, "check"},
		{Config{{all, "true"}, {push, "no"}}, "no"},
		{Config{{push, "check"}, {all, "off"}}, "no"},
	} {
		if got := c.config.submodulesOnPush(); got != c.want {
			t.Errorf("%v: got %s, want %s", c.config, got, c.want)
		}
	}
}

package objects_test

import (
	"strings"
	"testing"

	"example.com/git-pncc/objects"
)

func TestAgentExtKeepsOnlyWellFormedValues(t *testing.T) {
	id := objects.SumAgentSession("abc")
	for given, want := range map[objects.AgentExt]objects.Ext{
		{}:                                 "",
		{Model: "m", AgentSession: id}:     objects.Ext(`{"agent_session_sha256":"` + id + `","model":"m"}`),
		{Model: "m", AgentSession: "abc"}:  `{"model":"m"}`,
		{Model: "\x1b[2J"}:                 "",
		{Model: "\xff"}:                    "",
		{Model: strings.Repeat("m", 1025)}: "",
	} {
		if got := given.Ext(); got != want {
			t.Errorf("%+v is stored as %s, want %s", given, got, want)
		}
	}
	for stored, want := range map[objects.Ext]objects.AgentExt{
		"":                          {},
		`{"model":"m","other":[1]}`: {Model: "m"},
		`{"model":7}`:               {},
		`{"model":"a\nb"}`:          {},
	} {
		if got := stored.Agent(); got != want {
			t.Errorf("%s reads as %+v, want %+v", stored, got, want)
		}
	}
}

func TestCheckExt(t *testing.T) {
	if ext := (objects.CheckExt{}).Ext(); ext != "" {
		t.Errorf("a check with nothing to say has the ext %s", ext)
	}
	for ext, want := range map[objects.Ext]string{
		objects.CheckExt{PassedEnv: []string{"A", "B"}}.Ext(): "A B",
		`{"later":1,"passed_env":["A"]}`:                      "A",
		`{"passed_env":["A\u001b"]}`:                          "",
		`{"passed_env":"A"}`:                                  "",
		``:                                                    "",
	} {
		if got := strings.Join(ext.Check().PassedEnv, " "); got != want {
			t.Errorf("%s names %q, want %q", ext, got, want)
		}
	}
}

package agentconfig

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

func edited(t *testing.T, a Agent, content string, check bool) string {
	t.Helper()
	d, err := parseDocument(content)
	if err == nil {
		err = a.addHooks(d, check)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d.String()
}

const usersHook = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint"}]}`

func TestRemovingOurHooksRestoresTheBytes(t *testing.T) {
	for name, before := range map[string]string{
		"empty":           "{}\n",
		"one line":        `{"model":"m","n":1.50}`,
		"spaces in line":  `{ "model": "m" }`,
		"two spaces":      "{\n  \"z\": 1,\n  \"a\": \"\\u00e9\"\n}\n",
		"tabs":            "{\n\t\"z\": [1, 2]\n}",
		"CRLF and a mark": "\ufeff{\r\n    \"z\": 1\r\n}\r\n",
		"blank lines":     "\n{\n\n  \"z\": 1\n\n}\n\n",
		"trailing spaces": "{  \n  \"z\": 1  \n}  \n",
		"comments":        "// top\n{\n  /* a */ \"z\": 1 // why\n}\n",
		"only a comment":  "{\n  // nothing yet\n}\n",
		"line comment":    "{\"z\": 1 // why\n}",
		"trailing comma":  "{\n  \"z\": 1,\n}\n",
		"other hooks": "{\n  \"hooks\": {\n    \"Stop\": [\n      " + usersHook +
			"\n    ],\n    \"Other\": []\n  },\n  \"z\": 1\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			for _, a := range All() {
				after := edited(t, a, before, false)
				if n := strings.Count(after, a.call()); n != len(a.events) {
					t.Fatalf("%d calls in:\n%s", n, after)
				}
				body := strings.TrimPrefix(after, byteOrderMark)
				if jsontext.Value(strings.TrimPrefix(before, byteOrderMark)).IsValid() &&
					!jsontext.Value(body).IsValid() {
					t.Fatalf("plain JSON became:\n%s", after)
				}
				if strings.Contains(before, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
					t.Fatalf("mixed line endings in %q", after)
				}
				if again := edited(t, a, after, false); again != after {
					t.Fatalf("a second edit gave:\n%s", again)
				}
				checked := edited(t, a, after, true)
				if strings.Count(checked, "--check") != 1 || edited(t, a, checked, false) != after {
					t.Fatalf("--check gave:\n%s", checked)
				}
				d, err := parseDocument(checked)
				if err != nil {
					t.Fatal(err)
				}
				a.removeHooks(d)
				if d.String() != before {
					t.Fatalf("got %q, want %q", d, before)
				}
			}
		})
	}
}

func TestOurHooksFollowTheLayout(t *testing.T) {
	a := Agent{Name: "x", events: []string{"End"}, timeUnit: All()[2].timeUnit}
	const want = `{
	"z": 1, // why
	"hooks": {
		"End": [
			{
				"hooks": [
					{
						"type": "command",
						"command": "git pncc hooks run agent x --check 2>/dev/null || true",
						"timeout": 3600000
					}
				]
			}
		]
	}
}`
	if got := edited(t, a, "{\n\t\"z\": 1 // why\n}", true); got != want {
		t.Fatalf("got:\n%s", got)
	}
}

func TestWhatWasAddedAfterOurHooksStays(t *testing.T) {
	a := All()[0]
	ours := `{"type":"command","command":"` + a.group("", false).Hooks[0].Command + `"}`
	d, err := parseDocument(`{"hooks":{"A":[{"hooks":[` + ours + `]}],"B":[{"hooks":[` + ours +
		`,{"command":"mine"}]}]},"z":1}`)
	if err != nil {
		t.Fatal(err)
	}
	a.removeHooks(d)
	if want := `{"hooks":{"B":[{"hooks":[{"command":"mine"}]}]},"z":1}`; d.String() != want {
		t.Fatalf("got %s", d)
	}
}

func TestSettingsThatCannotBeEdited(t *testing.T) {
	for content, cause := range map[string]string{
		"{\n\"a\": }":                  "it is not JSON: line 2",
		"[]":                           "not a JSON object",
		`{"hooks": []}`:                `its "hooks" is not an object`,
		`{"hooks": {"Stop": {}}}`:      `its "Stop" is not a list`,
		`{"hooks": {}, "hooks": {}}`:   `it has "hooks" twice`,
		strings.Repeat("[", 1_000_000): "more than 100000 lists",
	} {
		d, err := parseDocument(content)
		if err == nil {
			err = All()[0].addHooks(d, false)
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestTheLinesToAddAreAllThatIsNeeded(t *testing.T) {
	for _, a := range All() {
		byHand := "{" + a.lines(true) + "}"
		if _, err := hujson.Parse([]byte(byHand)); err != nil || edited(t, a, byHand, true) != byHand {
			t.Errorf("%v: %s", err, byHand)
		}
	}
}

func TestACallThatTheUserHasChangedIsNotRepeated(t *testing.T) {
	a := All()[0]
	changed := strings.ReplaceAll(edited(t, a, "{}", false), a.call(), "PATH=~/go/bin:$PATH "+a.call())
	if again := edited(t, a, changed, false); again != changed {
		t.Fatalf("got:\n%s", again)
	}
}

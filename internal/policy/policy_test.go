package policy_test

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

const sample = `# What must pass.
[gate]
require = ["test", "docs build", "test"]
attribution = "exact"

[check.test]
run = """
go vet ./...
go test \
  ./...
"""
paths = ["./src/", "*.mod", "."]
env = { GOFLAGS = "-mod=readonly", _EMPTY1 = "" }
tools = { "go version" = 'go1\.26', "git --version" = '^git' }
setup = '''
go mod download
'''
timeout = "1h30m"

[check."docs build"]
run = "make docs; echo 'é' # not a comment"

[trust]
signers = "./.pncc-signers"
`

func mustParse(t *testing.T, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestParseReadsEverySettingHoweverTheFileWasSaved(t *testing.T) {
	want := &policy.Policy{
		Unversioned: true,
		Checks: []policy.Check{{
			Name: "test", Run: "go vet ./...\ngo test ./...\n", Setup: "go mod download\n",
			RunPlace: ".pncc.toml:7:7", SetupPlace: ".pncc.toml:15:9",
			IgnoredPaths: []policy.Path{
				{Pattern: "./src/", Place: ".pncc.toml:12:10"},
				{Pattern: "*.mod", Place: ".pncc.toml:12:20"},
				{Pattern: ".", Place: ".pncc.toml:12:29"},
			},
			Env: map[string]string{"GOFLAGS": "-mod=readonly", "_EMPTY1": ""},
			Tools: []policy.Tool{
				{Command: "git --version", Pattern: regexp.MustCompile(`^git`)},
				{Command: "go version", Pattern: regexp.MustCompile(`go1\.26`)},
			},
			Timeout: 90 * time.Minute,
		}, {
			Name: "docs build", Run: "make docs; echo 'é' # not a comment", RunPlace: ".pncc.toml:21:7",
		}},
		Require:     []string{"test", "docs build"},
		Attribution: policy.Exact,
		Signers:     policy.Path{Pattern: ".pncc-signers", Place: ".pncc.toml:24:11"},
	}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean": sample, "CRLF": crlf, "BOM": "\ufeff" + sample, "BOM and CRLF": "\ufeff" + crlf,
		"mixed line ends":  strings.Replace(sample, "\n", "\r\n", 8),
		"no final newline": strings.TrimSuffix(sample, "\n"),
	} {
		if got := mustParse(t, text); !reflect.DeepEqual(got, policy.Indexed(want)) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestAnEmptyPolicyAsksForNothing(t *testing.T) {
	if got := mustParse(t, ""); !reflect.DeepEqual(got, &policy.Policy{Unversioned: true, Attribution: policy.Off}) {
		t.Errorf("got %+v", got)
	}
}

var spellings = []string{
	"[check.a]\nrun = 'x'\n[check.a.env]\nK = 'v'",
	"[check.a.env]\nK = 'v'\n[check.a]\nrun = 'x'\n[check]",
	"check.a.run = 'x'\ncheck.a.env.K = 'v'",
	"[check]\na.run = 'x'\n[check.a.env]\nK = 'v'",
	`check = { a = { run = "\u0078", env.K = "v" } }`,
}

func TestEveryWayToWriteATableReadsTheSame(t *testing.T) {
	want := policy.Check{Name: "a", Run: "x", Env: map[string]string{"K": "v"}}
	for _, text := range spellings {
		p := mustParse(t, text)
		got, ok := p.Check("a")
		if want.RunPlace = got.RunPlace; !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
		if _, ok := p.Check("A"); ok {
			t.Errorf("%q: found a check that it does not define", text)
		}
	}
}

const head = "[check.test]\nrun = 'x'\n"

type fault struct{ text, place, cause, next string }

var faults = []fault{
	{"[checks.test]", "1:2", `unknown key "checks"`, `mean "check"`},
	{"\ufeff[Gate]", "1:2", `unknown key "Gate"`, `mean "gate"`},
	{"[check.test]\r\n  rnu = 'x'", "2:3", `unknown key "check.test.rnu"`, `mean "run"`},
	{"[check.test]\nRUN = 'x'", "2:1", "unknown key", `mean "run"`},
	{head + "command = 'x'", "3:1", "unknown key", "run, setup, paths"},
	{"[gate]\nrequired = []", "2:1", "unknown key", `mean "require"`},
	{"[trust]\nsigner = 'x'", "2:1", "unknown key", `mean "signers"`},
	{`"\u001b[2J" = 1`, "1:1", `unknown key "\x1b[2J"`, "check, gate, trust"},

	{"check = 'x'", "1:9", "a string where a table belongs", ""},
	{"[check]\nrun = 'x'", "2:1", "a check is a table", "[check.test]"},
	{"[[check]]", "1:3", "lists of tables", "single brackets"},
	{"[check.test]\nrun = ['a']", "2:1", "a list where a string belongs", ""},
	{head + "setup = true", "3:9", "a boolean where a string belongs", ""},
	{head + "paths = 'src'", "3:9", "a string where a list belongs", `paths = ["`},
	{head + "paths = ['a',\n 2]", "4:2", "a number where a string belongs", ""},
	{head + "env = { N = 1 }", "3:13", `"check.test.env.N" has a number`, "quotes"},
	{head + "tools = ['go']", "3:1", "a list where a table belongs", ""},
	{"gate.attribution = 2026-01-01", "1:20", "a date", ""},

	{"[check.test]", "1:8", "has no command", "run ="},
	{"[check.test]\nrun = ' '", "2:7", "is empty", ""},
	{head + "timeout = 600", "3:11", "a number", `"10m"`},
	{head + "timeout = '10 min'", "3:11", "not a positive duration", `"10m"`},
	{head + "timeout = '0s'", "3:11", "not a positive duration", ""},
	{head + "timeout = '-1m'", "3:11", "not a positive duration", ""},
	{head + "tools = { go = '(' }", "3:16", "missing closing )", "RE2"},
	{head + "tools.a = '" + strings.Repeat("a{999}", 600) + "'", "3:11", "repeats written out", ""},
	{head + "tools = { ' ' = 'x' }", "3:11", "not a command", ""},
	{head + `tools = { "a\u0000" = 'x' }`, "3:11", "not a command", ""},
	{head + "env = { 'A=B' = 'x' }", "3:9", "environment variable", ""},
	{head + "pass_env = ['A', 'B=1']", "3:18", "environment variable", "under env"},
	{head + "pass_env = ['A B']", "3:13", "environment variable", "by itself"},
	{head + "pass_env = ['$A']", "3:13", "environment variable", ""},
	{head + "pass_env = ['']", "3:13", "environment variable", ""},
	{head + "env = { 1A = 'x' }", "3:9", "environment variable", ""},
	{head + "env = { '' = 'x' }", "3:9", "environment variable", ""},
	{head + `env = { A = "\u0000" }`, "3:13", "NUL", ""},

	{"trust.signers = ''", "1:17", "is empty", ""},
	{"trust.signers = '/s'", "1:17", "is absolute", ""},
	{"trust.signers = '../s'", "1:17", `".."`, ""},

	{head + "[gate]\nrequire = ['tset']", "4:12", `"tset" is not defined`, `mean "test"`},
	{"gate.require = ['lint']", "1:17", "is not defined", "define it"},
	{"gate.attribution = 'Exact'", "1:20", "not an attribution level", `"exact"`},

	{"[check.'']", "1:8", "is empty", ""},
	{"[check.-a]", "1:8", "dash", ""},
	{`[check."a\nb"]`, "1:8", "control character", ""},
	{"[check." + strings.Repeat("a", 1025) + "]", "1:8", "longer than 1,024", ""},

	{head + "run = 'y'", "3:1", "already defined on line 2", ""},
	{head + "[check.test]", "3:8", "already defined on line 1", ""},
	{head + "env = {}\nenv.A = 'x'", "4:1", "already defined", ""},
	{head + "env = {}\n[check.test.env.A]", "4:13", "already defined", ""},
	{head + "env.A = 'x'\n[check.test.env]", "4:13", "already defined", ""},
	{head + "[check]\ntest.setup = 'x'", "4:1", "already defined", ""},

	{"[check.test]\nrun = go test", "2:7", "not valid TOML", "quotes"},
	{"[check.test]\nrun =", "2:5", "not valid TOML", ""},
	{"[check.test]\nrun = 'caf\xe9'", "2:11", "not valid TOML", ""},
	{"[check.test]\nrun = “make”", "2:7", "U+201C '“'", "quotes"},
	{"[check.test]\nrun =\u00a0'x'", "2:6", "U+00A0 ", ""},
	{"\x1b", "1:1", "not valid TOML", ""},
	{"\xff\xfe[\x00", "1:4", `stray '\x00'`, "UTF-8"},
	{"[check.test]\nrun = '''a\r\r\n'''", "2:11", `stray '\r'`, "line ends"},
}

func TestEachFaultIsRefusedWithItsPlace(t *testing.T) {
	for _, f := range slices.Concat(faults, faults2) {
		_, err := policy.Parse([]byte(f.text))
		r := objects.AsRefusal(err)
		if r == nil || r.Code != objects.PolicyInvalid || !strings.HasPrefix(r.Cause, ".pncc.toml:"+f.place+": ") ||
			!strings.Contains(r.Cause, f.cause) || !strings.Contains(r.Next, f.next) {
			t.Errorf("%.80q:\n got %#v\nwant %s, %q, %q", f.text, r, f.place, f.cause, f.next)
		}
	}
}

func TestLimits(t *testing.T) {
	mustParse(t, "check."+strings.Repeat("a", 1024)+".run = 'x'")
	full := strings.Repeat("#", policy.MaxSize)
	mustParse(t, full)
	if _, err := policy.Parse([]byte(full + "#")); !errors.Is(err, objects.LimitExceeded) {
		t.Errorf("one byte past the limit: %v", err)
	}
}

// FuzzParse holds Parse to the library's own decoder: what it accepts is valid
// TOML, with the same commands.
func FuzzParse(f *testing.F) {
	for _, text := range append(spellings, sample, sample2) {
		f.Add(text)
	}
	for _, fault := range slices.Concat(faults, faults2) {
		f.Add(fault.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := policy.Parse([]byte(text))
		if r := objects.AsRefusal(err); r != nil {
			if r.Code != objects.PolicyInvalid && r.Code != objects.FormatTooNew || r.Next == "" || !strings.HasPrefix(r.Cause, ".pncc.toml:") ||
				strings.ContainsFunc(r.Cause+r.Next, unicode.IsControl) {
				t.Fatalf("%#v", r)
			}
			return
		}
		clean := strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
		var decoded struct {
			Defaults struct{ Setup string }
			Check    map[string]struct {
				Run   string
				Setup *string
			}
		}
		if err := toml.Unmarshal([]byte(clean), &decoded); err != nil || len(decoded.Check) != len(p.Checks) {
			t.Fatalf("read %d checks; the library reads %d, %v", len(p.Checks), len(decoded.Check), err)
		}
		for _, c := range p.Checks {
			if want := decoded.Check[c.Name]; c.Run != want.Run || c.Setup != *cmp.Or(want.Setup, &decoded.Defaults.Setup) {
				t.Fatalf("read %+v; the library reads %+v", c, want)
			}
		}
		if again := mustParse(t, "\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n")); !reflect.DeepEqual(again, p) {
			t.Fatalf("with CRLF: %+v, without: %+v", again, p)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, checks := range []int{3, 3000, 30000} {
		var data []byte
		for i := range checks {
			data = fmt.Appendf(data, "[check.c%d]\nrun = 'make'\n", i)
		}
		b.Run(fmt.Sprint(checks), func(b *testing.B) {
			for b.Loop() {
				if _, err := policy.Parse(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

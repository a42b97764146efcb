package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

// An importer gives the same package for every import.
type importer struct{ pkg *types.Package }

func (i importer) Import(string) (*types.Package, error) { return i.pkg, nil }

// compile type-checks a public package, which may use the internal one as "inner".
func compile(t *testing.T, public, internal string) []*types.Package {
	t.Helper()
	files := token.NewFileSet()
	check := func(path, source string, imported *types.Package) *types.Package {
		file, err := parser.ParseFile(files, path, source, 0)
		if err != nil {
			t.Fatal(err)
		}
		config := types.Config{Importer: importer{imported}, IgnoreFuncBodies: true}
		pkg, err := config.Check(module+path, files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return pkg
	}
	inner := check("/internal/inner", "package inner; const Used = 0;"+internal, nil)
	return []*types.Package{check("/front", `package front; import "inner"; const _ = inner.Used;`+public, inner)}
}

func TestOnlyChangesThatBreakAProgramAreReported(t *testing.T) {
	const (
		run    = "func Run() Result { return Result{} };"
		result = "type Result struct{ Exit int }; func (Result) OK() bool { return true };"
		alias  = "type Result = inner.Result;"
	)
	for name, c := range map[string]struct{ public, internal, want string }{
		"nothing changes":     {public: result + run},
		"a function is added": {public: result + run + "func Open() {}"},
		"a function is gone":  {public: result, want: "Run: removed"},
		"a type moves":        {public: alias + run, internal: result},
		"a type moves and is renamed": {
			public:   "type Result = inner.Outcome;" + run,
			internal: strings.ReplaceAll(result, "Result", "Outcome"),
		},
		"a moved type loses a field": {
			public:   alias + run,
			internal: strings.ReplaceAll(result, "Exit", "Status"),
			want:     "Exit: removed",
		},
		"a moved type loses a method": {
			public:   alias + run,
			internal: strings.ReplaceAll(result, "OK", "Passed"),
			want:     "OK: removed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := strings.Join(incompatibleChanges(compile(t, result+run, ""), compile(t, c.public, c.internal)), "\n")
			if !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

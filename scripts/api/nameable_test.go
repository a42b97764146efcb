package main

import (
	"go/types"
	"path"
	"slices"
	"strings"
	"testing"
)

// handles are internal types that a program only receives and passes on. It
// must be able to name them, but their fields and methods are not part of the API.
var handles = []string{"git.Repo", "exchange.Remote", "trust.Signer"}

func TestEveryTypeInTheAPICanBeNamedFromOutside(t *testing.T) {
	public, err := loadPublic("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, leak := range unnameable(public) {
		t.Errorf("%s: add an alias for it to a public package, or keep it out of the API", leak)
	}
}

func TestTheWalkFindsEachWayThatATypeLeaks(t *testing.T) {
	const internal = "type A struct{ B map[string]*B; c C }; type B int; type C int; func (B) D() D { return 0 }; type D int"
	for source, want := range map[string]string{
		"func F(func([]inner.C))":                         "inner.C, reached by front.F",
		"type hidden int; var V chan hidden":              "front.hidden, reached by front.V",
		"type I interface{ M() inner.C }":                 "inner.C, reached by front.I.M",
		"type G[T any] int; var V G[inner.C]":             "inner.C, reached by front.V",
		"type A = inner.A; type D = inner.D":              "inner.B, reached by front.A.B",
		"type B = inner.B":                                "inner.D, reached by front.B.D",
		"type e struct{ X inner.C }; type S struct{ e }":  "inner.C, reached by front.S.X",
		"type C = inner.C; func F(inner.C, error) *C":     "",
		"type S struct{ c inner.C }; func (S) m(inner.C)": "",
	} {
		if got := strings.Join(unnameable(compile(t, source, internal)), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

// unnameable lists the types that the packages expose and no other module can name.
func unnameable(public []*types.Package) []string {
	w := walker{reachedBy: map[*types.TypeName]string{}}
	nameable := map[*types.TypeName]bool{}
	for _, pkg := range public {
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			if !object.Exported() {
				continue
			}
			w.walk(object.Type(), pkg.Name()+"."+name)
			named, isNamed := types.Unalias(object.Type()).(*types.Named)
			if _, isType := object.(*types.TypeName); isType && isNamed {
				nameable[named.Obj()] = true
			}
		}
	}
	var leaks []string
	for name, route := range w.reachedBy {
		if !nameable[name] {
			leaks = append(leaks, shortName(name)+", reached by "+route)
		}
	}
	slices.Sort(leaks)
	return leaks
}

func shortName(name *types.TypeName) string { return path.Base(name.Pkg().Path()) + "." + name.Name() }

// A walker collects the types of this module that a program can reach.
type walker struct {
	reachedBy map[*types.TypeName]string
}

func (w walker) walk(t types.Type, route string) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		w.walkNamed(t, route)
	case *types.Map:
		w.walk(t.Key(), route)
		w.walk(t.Elem(), route)
	case interface{ Elem() types.Type }: // a pointer, slice, array or channel
		w.walk(t.Elem(), route)
	case *types.Signature:
		for v := range t.Params().Variables() {
			w.walk(v.Type(), route)
		}
		for v := range t.Results().Variables() {
			w.walk(v.Type(), route)
		}
	case *types.Struct:
		w.walkFields(t, route)
	case *types.Interface:
		w.walkMethods(t, route)
	}
}

func (w walker) walkNamed(t *types.Named, route string) {
	for argument := range t.TypeArgs().Types() {
		w.walk(argument, route)
	}
	name := t.Obj()
	if name.Pkg() == nil || !strings.HasPrefix(name.Pkg().Path(), module+"/") || w.reachedBy[name] != "" {
		return
	}
	w.reachedBy[name] = route
	if !slices.Contains(handles, shortName(name)) {
		w.walk(t.Underlying(), route)
		w.walkMethods(types.NewPointer(t), route)
	}
}

func (w walker) walkFields(t *types.Struct, route string) {
	for field := range t.Fields() {
		if field.Exported() {
			w.walk(field.Type(), route+"."+field.Name())
			continue
		}
		// An unexported embedded struct still shows its exported fields.
		if embedded, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			w.walkFields(embedded, route)
		}
	}
}

func (w walker) walkMethods(t types.Type, route string) {
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() {
			w.walk(method.Type(), route+"."+method.Obj().Name())
		}
	}
}

package objects_test

import (
	"errors"
	"io/fs"
	"testing"

	"example.com/git-pncc/objects"
)

func TestRefusalUnwrapsToItsCause(t *testing.T) {
	const code = objects.WriteFailed
	for name, test := range map[string]struct {
		refusal *objects.Refusal
		cause   string
		wraps   bool
	}{
		"%w":           {objects.Refuse(code, "a: %w", fs.ErrClosed), "a: file already closed", true},
		"two %w":       {objects.Refuse(code, "%w, %w", fs.ErrExist, fs.ErrClosed), "file already exists, file already closed", true},
		"a copy":       {objects.Refuse(code, "%w", fs.ErrClosed).Then("next").With("detail"), "file already closed", true},
		"Because":      {objects.Refuse(code, "a").Because(fs.ErrClosed), "a", true},
		"AsRefusal":    {objects.AsRefusal(fs.ErrClosed), "file already closed", true},
		"text alone":   {objects.Refuse(code, "%s", fs.ErrClosed.Error()), "file already closed", false},
		"Because(nil)": {objects.Refuse(code, "a").Because(nil), "a", false},
	} {
		if test.refusal.Cause != test.cause {
			t.Errorf("%s: the cause is %q, want %q", name, test.refusal.Cause, test.cause)
		}
		if got := errors.Is(test.refusal, fs.ErrClosed); got != test.wraps {
			t.Errorf("%s: errors.Is gives %t", name, got)
		}
	}
}

func TestOuterRefusalGivesTheCode(t *testing.T) {
	inner := objects.Refuse(objects.GitFailed, "inner")
	outer := objects.Refuse(objects.SetupFailed, "outer").Because(inner)
	if got := objects.AsRefusal(outer).Code; got != objects.SetupFailed {
		t.Errorf("the code is %s", got)
	}
}

func TestErrorsIsFindsACode(t *testing.T) {
	refusal := objects.Refuse(objects.NotFound, "a")
	for name, test := range map[string]struct {
		err  error
		want bool
	}{
		"that code":     {refusal, true},
		"wrapped":       {objects.Refuse(objects.SetupFailed, "b: %w", refusal), true},
		"another code":  {objects.Refuse(objects.BadUsage, "NOT_FOUND"), false},
		"no refusal":    {fs.ErrNotExist, false},
		"a nil refusal": {objects.AsRefusal(nil), false},
	} {
		if got := errors.Is(test.err, objects.NotFound); got != test.want {
			t.Errorf("%s: errors.Is gives %t", name, got)
		}
	}
}

type errorList []error

func (errorList) Error() string { return "several errors" }

func TestRefusalsCanBeCompared(t *testing.T) {
	if *objects.Refuse(objects.NotFound, "a") != (objects.Refusal{Code: objects.NotFound, Cause: "a"}) {
		t.Error("a refusal that wraps nothing differs from its fields")
	}
	a := objects.AsRefusal(errorList{})
	if *a != *a.With("") {
		t.Error("a refusal differs from its copy")
	}
}

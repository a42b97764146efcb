package run

import (
	"errors"
	"testing"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

func TestOntoStandsAlone(t *testing.T) {
	for _, c := range []struct {
		request Request
		refused bool
	}{
		{Request{Onto: "a"}, false},
		{Request{Branch: "a", From: "b"}, false},
		{Request{Onto: "a", Branch: "b"}, true},
		{Request{Onto: "a", From: "b"}, true},
	} {
		if err := c.request.check(); errors.Is(err, objects.BadUsage) != c.refused {
			t.Errorf("%+v: %v", c.request, err)
		}
	}
}

func TestCanRestore(t *testing.T) {
	for name, c := range map[string]struct {
		request Request
		tip     objects.ID
		want    bool
	}{
		"HEAD at the start":        {Request{}, "start", true},
		"HEAD elsewhere":           {Request{}, "other", false},
		"deleted branch":           {Request{Branch: "b"}, "", true},
		"another branch that name": {Request{Branch: "b"}, "start", false},
		"continued branch":         {Request{Onto: "b"}, "start", true},
	} {
		if got := c.request.canRestore(c.tip, "start"); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAnInputHasTheSameNameOnEveryMachine(t *testing.T) {
	repo := &git.Repo{Top: "/no/repo", Prefix: "src"}
	for path, want := range map[string]string{
		"a": "src/a", "../a": "a", "/no/repo/docs/a": "docs/a", "../../a": "../a", "/no/repository/deep/a": "../a",
	} {
		if got := inputName(repo, path); got != want {
			t.Errorf("inputName(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestTextCannotPassForATrailer(t *testing.T) {
	const trailer = "PNCC-Session: 0123456789abcdef-01234567"
	for name, c := range map[string]struct {
		request Request
		refused bool
	}{
		"plain":            {Request{ID: "a", Title: "Fix it", Message: "Fix it\n\nBecause."}, false},
		"newline in an id": {Request{ID: "a\nb"}, true},
		"in the title":     {Request{Title: trailer}, true},
		"in the message":   {Request{Message: "Fix it\n\n" + trailer}, true},
	} {
		if err := checkText(c.request, "sh", objects.Attribution{}); (err != nil) != c.refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

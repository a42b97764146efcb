package gate

import (
	"testing"

	"example.com/git-pncc/internal/git"
)

func TestDestinationAmong(t *testing.T) {
	usual := git.Refs{"HEAD": "m", "refs/heads/main": "m", "refs/heads/topic": "t", "refs/tags/v1": "v"}
	for _, c := range []struct {
		name   string
		theirs git.Refs
		want   Destination
	}{
		{"the default branch", usual, Destination{Ref: "refs/heads/main", Tip: "m", Trusted: "m", DefaultBranch: "refs/heads/main"}},
		{"another branch", usual, Destination{Ref: "refs/heads/topic", Tip: "t", Trusted: "t", Default: "m", DefaultBranch: "refs/heads/main"}},
		{"a new branch", usual, Destination{Ref: "refs/heads/new", Trusted: "m", DefaultBranch: "refs/heads/main"}},
		{"a tag that exists", usual, Destination{Ref: "refs/tags/v1", Tip: "v", Trusted: "m", DefaultBranch: "refs/heads/main"}},
		{"no HEAD", git.Refs{"refs/heads/a": "a", "refs/heads/master": "m"}, Destination{Ref: "refs/heads/new", Trusted: "m", DefaultBranch: "refs/heads/master"}},
		{"no usual name", git.Refs{"refs/heads/b": "b", "refs/heads/a": "a"}, Destination{Ref: "refs/heads/new", Trusted: "a", DefaultBranch: "refs/heads/a"}},
		{"no branch", git.Refs{"refs/pncc/ledger/00": "l"}, Destination{Ref: "refs/heads/new", DefaultBranch: "refs/heads/new"}},
	} {
		if got := DestinationAmong(c.theirs, c.want.Ref); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

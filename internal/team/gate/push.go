package gate

import (
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A Destination is what the receiving repository holds that the gate must know
// to judge a push to one ref.
type Destination struct {
	// Ref is the full name of the branch or tag.
	Ref string
	// Tip is where the ref stands now. It is empty for a new ref.
	Tip objects.ID
	// Trusted, Default and DefaultBranch are as in a [Request].
	Trusted, Default objects.ID
	DefaultBranch    string
}

// DestinationAmong describes ref, given the receiving repository's HEAD and branches.
func DestinationAmong(theirs git.Refs, ref string) Destination {
	d := Destination{Ref: ref, Tip: theirs[ref], Trusted: theirs[TrustedRef(theirs, ref)]}
	if main := theirs[DefaultRef(theirs)]; main != d.Trusted {
		d.Default = main
	}
	d.DefaultBranch = defaultBranchAfter(theirs, ref)
	return d
}

// defaultBranchAfter names the default branch once ref exists. A listing gives only
// the commit of HEAD, so where several branches have it, this takes a usual name
// first, and then ref, for which that is the stricter guess.
func defaultBranchAfter(theirs git.Refs, ref string) string {
	head := theirs["HEAD"]
	if head == "" {
		after := git.Refs{ref: "pushed"}
		maps.Copy(after, theirs)
		return DefaultRef(after)
	}
	usual := []string{git.BranchPrefix + "main", git.BranchPrefix + "master", ref}
	for _, name := range slices.Concat(usual, slices.Sorted(maps.Keys(theirs))) {
		if strings.HasPrefix(name, git.BranchPrefix) && theirs[name] == head {
			return name
		}
	}
	return ""
}

// Push asks about moving the destination's ref to tip.
func Push(to Destination, tip git.Commit) Request {
	r := Request{Tip: tip, Ref: to.Ref, Trusted: to.Trusted, Default: to.Default, DefaultBranch: to.DefaultBranch}
	r.Replaces = to.Tip != "" || to.Ref == to.DefaultBranch
	if to.Trusted != "" {
		r.Known = []objects.ID{to.Trusted}
	}
	return r
}

// TrustedRef picks, among the receiving repository's refs, the one whose policy
// judges a push to ref. That is the branch itself if it exists, and otherwise the
// default branch. A tag's old value is never trusted.
func TrustedRef(theirs git.Refs, ref string) string {
	if strings.HasPrefix(ref, git.BranchPrefix) && theirs[ref] != "" {
		return ref
	}
	return DefaultRef(theirs)
}

// DefaultRef picks the ref that stands for the default branch, or "" if there is
// no branch. A bare repository's HEAD often names a branch that nobody made, so
// it falls back to main, to master and then to the first branch by name.
func DefaultRef(theirs git.Refs) string {
	for _, name := range []string{"HEAD", git.BranchPrefix + "main", git.BranchPrefix + "master"} {
		if theirs[name] != "" {
			return name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		if strings.HasPrefix(name, git.BranchPrefix) && theirs[name] != "" {
			return name
		}
	}
	return ""
}

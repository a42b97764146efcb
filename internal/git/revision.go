package git

import (
	"strings"

	"example.com/git-pncc/objects"
)

// Peel returns the small object that a user's revision names, or the one that
// it points to if that is a tag.
func (r *Repo) Peel(rev string) (objects.Object, bool) { return r.lookupWith(rev, "^{}") }

// lookupWith looks up a user's revision with a suffix such as "^{commit}".
func (r *Repo) lookupWith(rev, suffix string) (objects.Object, bool) {
	// In ":/text" and "REV:path", Git would read the suffix as more text or more path.
	if strings.Contains(rev, ":") {
		object, found := r.Lookup(rev)
		if !found {
			return objects.Object{}, false
		}
		rev = string(object.ID)
	}
	return r.Lookup(rev + suffix)
}

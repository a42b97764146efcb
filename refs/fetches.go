package refs

import (
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// fetches gathers the blobs of many sessions or marks, to read them together.
type fetches []fetch

type fetch struct {
	git.Want
	into   *objects.Object
	failed *error
}

func (f *fetches) add(entry objects.Entry, budget *int, into *objects.Object, failed *error) {
	if entry.Mode != filemode.Regular {
		*failed = objects.Refuse(objects.RecordInvalid, "%q is not a plain file", entry.Name)
		return
	}
	*f = append(*f, fetch{git.Want{Name: string(entry.ID), Limit: objects.MaxRecord, Budget: budget}, into, failed})
}

// run reads the blobs. Every valid record names its session, so no two sessions
// share one; a few small trees that repeat one large blob must not cost its
// size each time.
func (f fetches) run(reader *git.Reader) {
	read := map[string]objects.Object{}
	for len(f) > 0 {
		var now, later fetches
		asked := make(map[string]bool, len(f))
		for _, one := range f {
			if blob, known := read[one.Name]; known {
				*one.into = blob
			} else if asked[one.Name] && *one.Budget >= 0 {
				later = append(later, one)
			} else {
				asked[one.Name], now = true, append(now, one)
			}
		}
		for i, got := range reader.ReadAll(mapped(now, func(one fetch) git.Want { return one.Want })) {
			if got.Err == nil && got.Type != plumbing.BlobObject {
				got.Err = objects.Refuse(objects.ObjectCorrupt, "object %s is not a blob", got.ID)
			}
			if *now[i].into = got.Object; *now[i].failed == nil {
				*now[i].failed = got.Err
			}
			if got.Err == nil && len(later) > 0 {
				read[now[i].Name] = got.Object
			} else if got.Err != nil {
				*now[i].Budget = -1 // its session is invalid, whatever else it holds
			}
		}
		f = later
	}
}

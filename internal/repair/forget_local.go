package repair

import (
	"slices"
	"time"

	"example.com/git-pncc/internal/attempt"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/settings"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// ForgetLocal deletes the drafts and the logs of the session that ref names or,
// with an empty ref, all that are older than age. It returns the drafts' refs.
func ForgetLocal(store *refs.Store, ref string, age time.Duration) (drafts []string, err error) {
	cutoff := time.Now().Add(-age)
	isNamed := func(objects.SessionID) bool { return true }
	if ref != "" {
		named, err := sessionsNamed(store, ref)
		if err != nil {
			return nil, err
		}
		isNamed = func(id objects.SessionID) bool { return slices.Contains(named, id) }
	}
	isDue := func(id objects.SessionID, ended time.Time) bool {
		return isNamed(id) && (age == 0 || ended.Before(cutoff))
	}
	if dir, absent := settings.Cache(store.Repo); absent == nil {
		if err := dir.RemoveLogs(isDue); err != nil {
			return nil, err
		}
	}
	return store.DropDrafts(isDue)
}

// sessionsNamed lists the session that ref names, or all the attempts of a request.
func sessionsNamed(store *refs.Store, ref string) ([]objects.SessionID, error) {
	policy, _ := attempt.HeadPolicy(store.Repo) // It serves only to know a check by its name.
	target, err := session.Reader(store, policy).Resolve(ref)
	if err != nil {
		return nil, err
	}
	if !target.Request {
		return []objects.SessionID{target.Named.ID}, nil
	}
	var ids []objects.SessionID
	for _, s := range target.Evidence.Sessions {
		ids = append(ids, s.ID)
	}
	return ids, nil
}

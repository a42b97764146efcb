package exchange

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A shareState is a folder of empty files, one for each session whose side refs
// are in that state with this remote.
type shareState string

const (
	// sharePending means that the refs were to be sent, and may not have arrived.
	sharePending shareState = "pending"
	// shareDone means that the remote has had them. This clone never sends them
	// again, or a replay would bring back a secret that "forget" has removed.
	shareDone shareState = "done"
	// shareArriving: fetched or about to be, and not yet put to use.
	shareArriving shareState = "arriving"
)

func (r *Remote) sharePath(state shareState, session objects.SessionID) string {
	return r.store.LocalPath(filepath.Join("share-"+r.id, string(state), string(session)))
}

func (r *Remote) shareIs(state shareState, session objects.SessionID) bool {
	_, err := os.Stat(r.sharePath(state, session))
	return err == nil
}

func (r *Remote) noteShare(state shareState, session objects.SessionID) error {
	path := r.sharePath(state, session)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o666)
}

// SharePending reports whether an earlier Share of the session has failed.
func (r *Remote) SharePending(session objects.SessionID) bool {
	return r.shareIs(sharePending, session)
}

// Share pushes a session's checkpoint and kept refs, if it has any that the
// remote never had. If that fails, the next sync tries again.
func (r *Remote) Share(ctx context.Context, session objects.SessionID) error {
	side := git.Refs{}
	for _, name := range []string{refs.Checkpoint.Ref(session), refs.Kept.Ref(session)} {
		if id := r.store.Repo.Objects.Resolve(name); id != "" {
			side[name] = id
		}
	}
	if len(side) > 0 && !r.shareIs(shareDone, session) {
		if err := r.noteShare(sharePending, session); err != nil {
			return err
		}
		checkpoint := refs.Checkpoint.Ref(session)
		if err := r.UploadLFS(ctx, git.Update{Name: checkpoint, New: side[checkpoint]}); err != nil {
			return err
		}
		if err := r.set(ctx, side); err != nil {
			return err
		}
		if err := r.noteShare(shareDone, session); err != nil {
			return err
		}
	}
	return os.RemoveAll(r.sharePath(sharePending, session))
}

// shareAllPending returns the sessions whose side refs it has sent.
func (r *Remote) shareAllPending(ctx context.Context) (sent []objects.SessionID, failure error) {
	entries, _ := os.ReadDir(r.sharePath(sharePending, "")) // absent until something is shared
	for _, entry := range entries {
		session := objects.SessionID(entry.Name())
		if !session.Valid() || r.shareIs(shareDone, session) {
			continue
		}
		failure = cmp.Or(failure, r.Share(ctx, session))
		if r.shareIs(shareDone, session) {
			sent = append(sent, session)
		}
	}
	return sent, failure
}

// cancelShares keeps a failed Share of these sessions, to any remote, from being tried again.
func (r *Remote) cancelShares(sessions []objects.SessionID) error {
	local := r.store.LocalPath("")
	pending, _ := fs.Glob(os.DirFS(local), "share-*/"+string(sharePending)+"/*") // The pattern is valid.
	for _, name := range pending {
		if slices.Contains(sessions, objects.SessionID(filepath.Base(name))) {
			if err := os.RemoveAll(filepath.Join(local, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// set pushes refs that nobody races for.
func (r *Remote) set(ctx context.Context, side git.Refs) error {
	result, err := r.Push(ctx, side)
	if err != nil || result.OK() {
		return err
	}
	// The push may have taken effect and only its answer been lost.
	there, err := r.Sides(ctx)
	if err != nil {
		return err
	}
	for name, id := range side {
		if there[name] != id {
			return r.Refusal(result)
		}
	}
	return nil
}

// FetchSide fetches one of a session's side refs, if it was shared. What it
// holds counts only where it matches the receipt.
func (r *Remote) FetchSide(ctx context.Context, side refs.Side, session objects.SessionID) error {
	name := side.Ref(session)
	r.store.Repo.ClearStaleLocks(name)
	if err := r.FetchInto(ctx, git.Copy{From: name, To: name}); err != nil || r.store.Repo.Objects.Resolve(name) == "" {
		return err
	}
	return r.noteShare(shareDone, session)
}

// FetchCheckpoint fetches a session's checkpoint, and then calls use. Until that
// has succeeded, CheckpointArriving is true, also after a crash.
func (r *Remote) FetchCheckpoint(ctx context.Context, session objects.SessionID, use func() error) error {
	if err := r.noteShare(shareArriving, session); err != nil {
		return err
	}
	if err := r.FetchSide(ctx, refs.Checkpoint, session); err != nil {
		return err
	}
	if err := use(); err != nil {
		return err
	}
	return os.RemoveAll(r.sharePath(shareArriving, session))
}

// CheckpointArriving reports whether a FetchCheckpoint has not come to its end.
func (r *Remote) CheckpointArriving(session objects.SessionID) bool {
	return r.shareIs(shareArriving, session)
}

// Sides lists the side refs that the remote holds.
func (r *Remote) Sides(ctx context.Context) (git.Refs, error) {
	// Salvage is never shared, but "git push --mirror" sends it.
	sides := []refs.Side{refs.Checkpoint, refs.Kept, refs.Salvage}
	listed, err := r.List(ctx, "refs/pncc/*")
	maps.DeleteFunc(listed, func(name string, _ objects.ID) bool {
		return !slices.ContainsFunc(sides, func(side refs.Side) bool { return strings.HasPrefix(name, string(side)) })
	})
	return listed, err
}

// Delete removes side refs from the remote. This clone will not share them again.
func (r *Remote) Delete(ctx context.Context, names []string) error {
	for batch := range slices.Chunk(names, pushBatch) {
		gone := git.Refs{}
		for _, name := range batch {
			gone[name] = ""
			if session := objects.SessionID(filepath.Base(name)); session.Valid() {
				if err := r.noteShare(shareDone, session); err != nil {
					return err
				}
			}
		}
		if err := r.set(ctx, gone); err != nil {
			return err
		}
	}
	return nil
}

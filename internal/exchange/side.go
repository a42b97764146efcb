package exchange

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// pendingPrefix starts the names of the empty files that stand for sessions
// whose side refs are still to be shared with this remote.
func (r *Remote) pendingPrefix() string { return "share-" + r.id + "-" }

// Share pushes a session's checkpoint and kept refs, if it has any. If that
// fails, the next sync tries again.
func (r *Remote) Share(ctx context.Context, session objects.SessionID) error {
	side, err := r.store.Repo.Refs(refs.Checkpoint.Ref(session), refs.Kept.Ref(session))
	if err != nil {
		return err
	}
	pending := r.store.LocalPath(r.pendingPrefix() + string(session))
	if len(side) > 0 {
		if err := os.WriteFile(pending, nil, 0o666); err != nil {
			return err
		}
		maps.DeleteFunc(side, func(_ string, id objects.ID) bool { return id == "" }) // pushing no id would delete
		if err := r.set(ctx, side); err != nil {
			return err
		}
	}
	return os.RemoveAll(pending)
}

func (r *Remote) sharePending(ctx context.Context) error {
	entries, _ := os.ReadDir(filepath.Dir(r.store.LocalPath("-"))) // absent until something is stored
	for _, entry := range entries {
		if session, ok := strings.CutPrefix(entry.Name(), r.pendingPrefix()); ok && objects.SessionID(session).Valid() {
			if err := r.Share(ctx, objects.SessionID(session)); err != nil {
				return err
			}
		}
	}
	return nil
}

// set pushes refs that nobody races for.
func (r *Remote) set(ctx context.Context, side git.Refs) error {
	if len(side) == 0 {
		return nil
	}
	result, err := r.Push(ctx, side)
	if err != nil || result.OK() {
		return err
	}
	if _, err := r.List(ctx, "HEAD"); err != nil {
		return err
	}
	return r.Refusal(result)
}

// FetchSide fetches one of a session's side refs, if it was shared. What it
// holds counts only where it matches the receipt.
func (r *Remote) FetchSide(ctx context.Context, side refs.Side, session objects.SessionID) error {
	name := side.Ref(session)
	r.store.Repo.ClearStaleLocks(name)
	return r.FetchInto(ctx, git.Copy{From: name, To: name})
}

// Sides lists the side refs that the remote holds.
func (r *Remote) Sides(ctx context.Context) (git.Refs, error) {
	return r.List(ctx, string(refs.Checkpoint)+"*", string(refs.Kept)+"*")
}

// Delete removes side refs from the remote.
func (r *Remote) Delete(ctx context.Context, names []string) error {
	for batch := range slices.Chunk(names, pushBatch) {
		gone := git.Refs{}
		for _, name := range batch {
			gone[name] = ""
		}
		if err := r.set(ctx, gone); err != nil {
			return err
		}
	}
	return nil
}

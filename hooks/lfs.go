package hooks

import (
	"context"
	"os"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
)

// uploadLFS does the work of Git LFS's pre-push hook if ours has taken its place.
// Git LFS never replaces another's hook, and mostly does not say so. Without
// this, a push would succeed and leave the content of its large files behind.
func uploadLFS(ctx context.Context, repo *git.Repo, push Push, updates []update) error {
	if !repo.HasLFSFiles() {
		return nil
	}
	status, err := Inspect(repo, PrePush)
	if err != nil || status.shim == "" {
		return err
	}
	kept, _ := os.ReadFile(status.Kept) // There may be none.
	if executable(status.Kept) && mentions(string(kept), "lfs pre-push") {
		return nil
	}
	pushed := lists.Map(updates, func(u update) git.Update { return git.Update(u) })
	return repo.UploadLFS(ctx, push.Remote, push.URL, pushed)
}

package disk

import (
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestHollowLeavesOnlyTheListedFolders(t *testing.T) {
	const whole = "mkdir -p d/a/b d/c d/other outside && touch d/file d/a/b/file d/other/file outside/file"
	for damage, want := range map[string][]string{
		"true":                              {"d", "d/a", "d/a/b", "d/c"},
		"chmod 500 d/a":                     {"d", "d/c"},
		"rmdir d/c && touch d/c":            {"d", "d/a", "d/a/b"},
		"rmdir d/c && ln -s ../outside d/c": {"d", "d/a", "d/a/b"},
		"rm -r d && ln -s outside d":        {},
		"rm -r d":                           {},
	} {
		t.Chdir(t.TempDir())
		if err := exec.Command("sh", "-ec", "mkdir top && cd top && "+whole+" && "+damage).Run(); err != nil {
			t.Fatal(err)
		}
		if err := Hollow("top/d", []string{"a/b", "c"}); err != nil {
			t.Fatal(err)
		}
		var left []string
		_ = fs.WalkDir(os.DirFS("top"), ".", func(path string, _ fs.DirEntry, _ error) error {
			left = append(left, path)
			return nil
		})
		if !slices.Equal(left, slices.Concat([]string{"."}, want, []string{"outside", "outside/file"})) {
			t.Errorf("after %s: %q is left", damage, left)
		}
	}
}

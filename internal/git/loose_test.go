package git_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

func deflated(content string) []byte {
	var file bytes.Buffer
	w := zlib.NewWriter(&file)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return file.Bytes()
}

func TestALooseObjectCountsOnlyIfItIsWhole(t *testing.T) {
	whole := deflated("blob 5\x00hello")
	for name, c := range map[string]struct {
		file  []byte
		limit int
		want  objects.Code
	}{
		"whole":          {whole, 5, ""},
		"over the limit": {whole, 4, objects.LimitExceeded},
		"empty":          {nil, 5, objects.ObjectCorrupt},
		"cut short":      {whole[:len(whole)/2], 5, objects.ObjectCorrupt},
		"other content":  {deflated("blob 5\x00jello"), 5, objects.ObjectCorrupt},
		"another type":   {deflated("tree 5\x00hello"), 5, objects.ObjectCorrupt},
		"a wrong size":   {deflated("blob 4\x00hello"), 5, objects.ObjectCorrupt},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSnapshotRepo(t, "")
			id := objects.ID(s.sh("printf hello | git hash-object -w --stdin"))
			path := filepath.Join(s.dir, ".git", "objects", string(id[:2]), string(id[2:]))
			if err := errors.Join(os.Remove(path), os.WriteFile(path, c.file, 0o444)); err != nil {
				t.Fatal(err)
			}
			object, err := s.open().Objects.Read(id, c.limit)
			if c.want == "" && string(object.Data) != "hello" || c.want != "" && !errors.Is(err, c.want) {
				t.Errorf("got %q and %v, want the code %q", object.Data, err, c.want)
			}
		})
	}
}

func TestLooseAndPackedObjectsShareABudget(t *testing.T) {
	s := newSnapshotRepo(t, "git gc -q")
	loose, packed := s.sh("printf hello | git hash-object -w --stdin"), s.sh("git rev-parse HEAD:a")
	repo := s.open()
	for budget, isEnough := range map[int]bool{7: true, 6: false, 4: false} {
		left := budget
		wants := []git.Want{{Name: packed, Limit: 9, Budget: &left}, {Name: loose, Limit: 9, Budget: &left}}
		got := repo.Objects.ReadAll(wants)
		if err := errors.Join(got[0].Err, got[1].Err); (err == nil) != isEnough || (left >= 0) != isEnough {
			t.Errorf("a budget of %d left %d, with %v", budget, left, err)
		}
	}
}

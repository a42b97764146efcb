package outputs

import (
	"archive/tar"
	"errors"
	"os"
	"strings"
	"testing"

	"example.com/git-pncc/objects"
)

func TestExtractionWritesNothingOutsideItsTarget(t *testing.T) {
	outside := t.TempDir()
	link := func(name, to string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: to}
	}
	file := func(name string) tar.Header { return tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644} }
	for about, c := range map[string]struct {
		entries []tar.Header
		want    error
	}{
		"a file over a link":  {[]tar.Header{link("dist", outside+"/x"), file("dist")}, nil},
		"a file below a link": {[]tar.Header{link("dist", outside), file("dist/x")}, objects.FilesUnusable},
		"a path that climbs":  {[]tar.Header{file("../x")}, objects.WriteFailed},
		"an absolute path":    {[]tar.Header{file(outside + "/x")}, objects.WriteFailed},
	} {
		root, err := os.OpenRoot(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer root.Close()
		x := extraction{root: root, folders: map[string]bool{".": true}}
		for _, entry := range c.entries {
			err = errors.Join(err, x.write(&entry, strings.NewReader("built")))
		}
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", about, err, c.want)
		}
		if escaped, _ := os.ReadDir(outside); len(escaped) > 0 {
			t.Fatalf("%s: %s was written outside", about, escaped[0].Name())
		}
	}
}

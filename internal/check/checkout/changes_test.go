package checkout

import (
	"errors"
	"strings"
	"testing"

	"example.com/git-pncc/objects"
)

func TestChanges(t *testing.T) {
	p := newProject(t, `mkdir d; echo 1 | tee a d/b crlf; ln -s a link; echo 'crlf eol=crlf' >.gitattributes`)
	for script, want := range map[string]string{
		"touch a crlf; ln d/b hard; rm link; ln -s a link; echo new >d/new; rm -rf .git": "",
		"cp -p a old; echo 2 >a; touch -r old a":                                         "a",
		"git update-index --assume-unchanged a; echo 2 >a":                               "a",
		"echo 2 >a; git commit -qam Mended":                                              "a",
		"chmod +x d/b; echo 2 >crlf":                                                     "crlf d/b",
		"rm link; ln -s d link":                                                          "link",
		"rm a; mkdir a; echo 1 >a/a":                                                     "a",
		"mv d e; ln -s e d":                                                              "d/b",
		"rm -rf \"$PWD\"; mkdir \"$PWD\"":                                                ".gitattributes a crlf d/b link",
	} {
		c := must(p.start())
		sh(c.Dir, script)
		if got := c.Changes(t.Context()); strings.Join(got.Paths, " ") != want || got.Unread != nil {
			t.Errorf("%s changed %q, not %q: %v", script, got.Paths, want, got.Unread)
		}
		c.Settle()
		c.Release()
	}
	if len(p.warnings) > 0 {
		t.Errorf("a check's own changes were taken for a person's: %q", p.warnings)
	}
}

func TestChangesThatWereNeverLookedAtAreSaved(t *testing.T) {
	p := newProject(t, "echo 1 >a")
	killed := must(p.start())
	sh(killed.Dir, "echo 2 >a")
	killed.Release()
	p.expect("cat a", "1")
	p.expect("cat a", "1")
	if got := sh(p.top, "git apply .git/pncc/saved/*; cat a"); got != "2" || len(p.warnings) != 1 {
		t.Errorf("the patch gives %q, after the warnings %q", got, p.warnings)
	}
}

func TestCheckoutStaysIfAnEditCannotBeSaved(t *testing.T) {
	p := newProject(t, "echo 1 >a")
	dir := p.run("pwd")
	sh(p.top, "mkdir -p .git/pncc; touch .git/pncc/saved; echo 2 >"+dir+"/a")
	for range 2 {
		_ = p.expectRefusal(objects.WriteFailed)
	}
	sh(p.top, "rm .git/pncc/saved")
	p.expect("cat a", "1")
	if got := sh(p.top, "git apply .git/pncc/saved/*; cat a"); got != "2" {
		t.Errorf("the patch gives %q", got)
	}
}

// A hard link stands in for a file system on which letter case does not count.
func TestTwoNamesForOneFileAreRefused(t *testing.T) {
	p := newProject(t, "mkdir d; echo 1 >d/one; echo 2 >d/two")
	c := must(p.start())
	defer c.Release()
	sh(c.Dir, "ln -f d/one d/two")
	err := part{git: c.private(nil, ""), folder: c.manifest.Root}.stampFiles(map[string]bool{"d/": true})
	if !errors.Is(err, objects.FilesUnusable) || !strings.Contains(err.Error(), `"d/one" and "d/two"`) {
		t.Errorf("got %v", err)
	}
}

package checkout

import (
	"strings"
	"testing"

	"example.com/git-pncc/objects"
)

func TestChanged(t *testing.T) {
	p := newProject(t, `mkdir d; echo 1 | tee a d/b crlf; ln -s a link; echo 'crlf eol=crlf' >.gitattributes
		git add .; git commit -qm first; git clone -q . m; git submodule -q add ./m m`)
	p.setup = "echo 1 >made"
	for script, want := range map[string]string{
		"echo 2 | tee new d/new made":                          "",
		"touch a m/a; cp crlf x; mv x crlf; ln d/b y":          "",
		"touch -r a time; echo 2 >a; touch -r time a":          "a",
		"echo 2 >d/b; git add d; echo 2 >m/a; rm -rf m/.git":   "d/b m/a",
		"chmod +x a; ln -sf crlf link; rm crlf; mkfifo crlf":   "a crlf link",
		"mv d e; ln -s e d; rm a":                              "a d/b",
		"git update-index --assume-unchanged a; echo more >>a": "a",
	} {
		c := must(p.start())
		sh(c.Dir, script)
		if got := strings.Join(must(c.Changed(t.Context())), " "); got != want {
			t.Errorf("%s changed %q, not %q", script, got, want)
		}
		c.Release()
	}

	c := must(p.start())
	defer c.Release()
	sh(p.base, "rm -rf cache")
	if _, err := c.Changed(t.Context()); err == nil || objects.AsRefusal(err).Code != objects.WriteFailed {
		t.Errorf("a deleted checkout gave %v", err)
	}
}

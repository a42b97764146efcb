package batch

import "testing"

func TestLitterIsNoTask(t *testing.T) {
	for name, want := range map[string]bool{
		"b.md": false, "b": false, "#12 fix.md": false, "bak.md": false,
		".b.md": true, "b.md~": true, "b.md.bak": true, "#b.md#": true, "Thumbs.db": true, "~$b.md": true,
		"b.md.orig": true, "b.md:Zone.Identifier": true,
	} {
		if got := isLitter(name); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestATaskIsTheSameHoweverItIsSaved(t *testing.T) {
	for _, saved := range []string{
		"é😀\n", "\ufeffé😀\r\n", "\xff\xfe\xe9\x00\x3d\xd8\x00\xde\r\x00\n\x00",
		"\xfe\xff\x00\xe9\xd8\x3d\xde\x00\x00\n",
	} {
		if got := string(plain([]byte(saved))); got != "é😀\n" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}

func TestHyphenated(t *testing.T) {
	for name, want := range map[string]string{"a-b": "a-b", "fix  it": "fix-it", `todo: a\b?`: "todo-a-b-"} {
		if got := hyphenated(name); got != want {
			t.Errorf("%q gives %q", name, got)
		}
	}
}

package objects

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

func rawTree(entries ...string) []byte {
	var data []byte
	for _, entry := range entries {
		data = append(data, entry+"\x00"+strings.Repeat("i", SHA1.size())...)
	}
	return data
}

func malformedTrees() map[string][]byte {
	return map[string][]byte{
		"out of order":                 rawTree("100644 b", "100644 a"),
		"a directory sorted as a file": rawTree("40000 a", "100644 a.b"),
		"a name twice":                 rawTree("100644 a", "100644 a"),
		"a file and a directory":       rawTree("100644 a", "100644 a.b", "40000 a"),
		"a slash":                      rawTree("100644 a/b"),
		"no name":                      rawTree("100644 "),
		"no mode":                      rawTree("100648 a"),
		"cut short":                    rawTree("100644 a")[:20],
	}
}

func TestFormatMalformedTrees(t *testing.T) {
	for name, data := range malformedTrees() {
		if _, err := SHA1.NewObject(plumbing.TreeObject, data).Tree(); codeOf(err) != ObjectCorrupt {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// A tree that is accepted has each name once, and go-git finds the same in it.
func FuzzFormatTree(f *testing.F) {
	f.Add(rawTree("100644 a.b", "40000 a", "100755 a0", "160000 b c"))
	for _, data := range malformedTrees() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []Format{SHA1, SHA256} {
			tree, err := format.NewObject(plumbing.TreeObject, data).Tree()
			if err != nil {
				continue
			}
			if again, err := format.Tree(tree).Tree(); err != nil || !slices.Equal(again, tree) {
				t.Fatalf("%v is written back as %v: %v", tree, again, err)
			}
			for _, entry := range tree {
				if tree.Find(entry.Name) != entry || !entry.ID.Valid() {
					t.Fatalf("%v is repeated or malformed", entry)
				}
			}
			for mine, theirs := range tree.Differences(tree) {
				t.Fatalf("%v differs from %v in the same tree", mine, theirs)
			}
			var encoded plumbing.MemoryObject
			var theirs object.Tree
			encoded.SetType(plumbing.TreeObject)
			_, _ = encoded.Write(data)
			same := func(a Entry, b object.TreeEntry) bool { return a.Name == b.Name && string(a.ID) == b.Hash.String() }
			if format == SHA1 && theirs.Decode(&encoded) == nil && !slices.EqualFunc(tree, theirs.Entries, same) {
				t.Fatalf("we read %v, and go-git %v", tree, theirs.Entries)
			}
		}
	})
}

func FuzzFormatCommit(f *testing.F) {
	id := SHA1.Blob(nil).ID
	f.Add(SHA1.Commit(Commit{Tree: id, Parents: []ID{id, id}, Time: 7, Message: "Subject\n\nparent x"}).Data)
	f.Add([]byte("tree " + id + "\ncommitter <a> b> 1\ngpgsig x\n parent y\n\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := SHA1.NewObject(plumbing.CommitObject, data).Commit()
		if err != nil {
			return
		}
		header := "tree " + string(c.Tree)
		for _, parent := range c.Parents {
			header += "\nparent " + string(parent)
		}
		if !strings.HasPrefix(string(data), header) {
			t.Fatalf("Git would not read %+v from %q", c, data)
		}
		again, err := SHA1.Commit(c).Commit()
		if err != nil || again.Tree != c.Tree || !slices.Equal(again.Parents, c.Parents) || again.Time != c.Time || again.Message != c.Message+"\n" {
			t.Fatalf("%+v is written back as %+v: %v", c, again, err)
		}
	})
}

// Whatever stands before them, a checkpoint's trailers are read back as written.
func FuzzFormatMessage(f *testing.F) {
	const session = "0123456789abcdef-01234567"
	f.Add("Fix it\n\nPersona-Author: someone else", "作者", "a: b")
	f.Add("> pncc-session:\t"+session+"\r\nİ\xff", " x ", "")
	f.Fuzz(func(t *testing.T, body, persona, scope string) {
		for _, named := range Message(body).Sessions() {
			if !named.Valid() {
				t.Fatalf("%q is taken for a session", named)
			}
		}
		a := Attribution{Human: Identity{ID: "dev@example.com"}, Persona: Identity{ID: persona}, AuthorizationScope: scope}
		if !a.valid() {
			return
		}
		m := Message(body + "\n\n" + a.Trailers(session))
		if named := m.Sessions(); len(named) == 0 || named[len(named)-1] != session || !m.HasPersona() || m.Differs(a) != "" {
			t.Fatalf("%q names %v and differs in %q", m, named, m.Differs(a))
		}
		if a.Runtime = "another"; m.Differs(a) != "Execution-Runtime" {
			t.Fatalf("%q passes for another runtime", m)
		}
	})
}

// Each kind of id is spelt as the manual says.
func FuzzFormatID(f *testing.F) {
	grammars := map[*regexp.Regexp]func(string) bool{
		regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`): func(s string) bool { return ID(s).Valid() },
		regexp.MustCompile(`^[0-9a-f]{64}$`):                func(s string) bool { return Key(s).Valid() },
		regexp.MustCompile(`^[0-9a-f]{2}$`):                 func(s string) bool { return Shard(s).Valid() },
		regexp.MustCompile(`^[0-9a-f]{16}-[0-9a-f]{8}$`):    func(s string) bool { return SessionID(s).Valid() },
		regexp.MustCompile(`^PUB-[0-9]{17}-[0-9a-f]{8}$`):   func(s string) bool { return QueueID(s).Valid() },
		regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,63}$`):        func(s string) bool { return Code(s).Valid() },
	}
	for _, seed := range []string{
		"", "3f", "MY_CODE", "0123456789abcdef-01234567", "PUB-20260102030405000-0123abcd", "2026-01-02T03:04:05.000Z",
		string(SHA1.Blob(nil).ID), string(SHA256.Blob(nil).ID),
	} {
		f.Add(seed)
	}
	instant := regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`)
	f.Fuzz(func(t *testing.T, s string) {
		for grammar, valid := range grammars {
			if valid(s) != grammar.MatchString(s) {
				t.Errorf("%q is judged otherwise than by %s", s, grammar)
			}
		}
		if Time(s).valid() && !instant.MatchString(s) {
			t.Errorf("%q passes for a time", s)
		}
	})
}

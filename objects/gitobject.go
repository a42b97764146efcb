package objects

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// An Object is a Git object in memory. go-git's own codecs fix the width of
// an id when they are compiled, and one binary must serve both formats.
type Object struct {
	Type plumbing.ObjectType
	ID   ID
	Data []byte
}

// NewObject returns the object with this type and content.
func (f Format) NewObject(t plumbing.ObjectType, data []byte) Object {
	header := append(append(make([]byte, 0, 32), t.String()...), ' ')
	h := f.newHash()
	h.Write(append(strconv.AppendInt(header, int64(len(data)), 10), 0))
	h.Write(data)
	return Object{t, ID(hex.EncodeToString(h.Sum(nil))), data}
}

// Blob returns the blob that holds data.
func (f Format) Blob(data []byte) Object { return f.NewObject(plumbing.BlobObject, data) }

// A Commit is the part of a Git commit that git pncc reads and writes.
type Commit struct {
	Tree    ID
	Parents []ID
	// Time is the committer's, in seconds since 1970.
	Time    int64
	Message Message
}

// Commit encodes c in the tool's name: who answers for a record is inside it.
func (f Format) Commit(c Commit) Object {
	data := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	for _, role := range []string{"author", "committer"} {
		data = fmt.Appendf(data, "%s git-pncc <git-pncc@invalid> %d +0000\n", role, c.Time)
	}
	return f.NewObject(plumbing.CommitObject, fmt.Appendf(data, "\n%s\n", c.Message))
}

// Commit parses o.
func (o Object) Commit() (Commit, error) {
	header, message, _ := bytes.Cut(o.Data, []byte("\n\n"))
	c := Commit{Message: Message(message)}
	valid := o.Type == plumbing.CommitObject
	for i, line := range strings.Split(string(header), "\n") {
		switch name, value, _ := strings.Cut(line, " "); {
		case name == "tree" && i == 0:
			c.Tree = ID(value)
		case name == "parent" && i == 1+len(c.Parents):
			c.Parents = append(c.Parents, ID(value))
			valid = valid && ID(value).Valid()
		case name == "committer":
			if when := strings.Fields(value[strings.LastIndexByte(value, '>')+1:]); len(when) > 0 {
				c.Time, _ = strconv.ParseInt(when[0], 10, 64) // as in Git, a bad date is the epoch
			}
		}
	}
	if !valid || !c.Tree.Valid() {
		return Commit{}, Refuse(ObjectCorrupt, "object %s is not a commit", o.ID)
	}
	return c, nil
}

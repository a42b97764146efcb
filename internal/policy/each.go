package policy

import (
	"strings"

	"example.com/git-pncc/internal/policy/fileset"
)

// Each says which members of a workspace a check runs for: those of Node, those
// of Go, or the folders that match a pattern. It is empty for a plain check.
type Each string

// The kinds of workspace that have a name.
const (
	EachNode Each = "node"
	EachGo   Each = "go"
)

// eachField reads a check's each. An empty one takes back that of [defaults].
func eachField(c *Check) field {
	return field{key: "each", read: func(n *node) error {
		text, err := n.string()
		if err != nil {
			return err
		}
		c.Each, c.EachPlace = Each(text), n.at.String()
		if fault := c.Each.fault(); fault != "" {
			return n.at.refuse("each cannot be %s: %s", quote(text), fault).
				Then(`write "node", "go", or a pattern for folders such as "/services/*/"`)
		}
		return nil
	}}
}

func (e Each) fault() string {
	pattern := string(e)
	switch {
	case e == "" || e == EachNode || e == EachGo:
		return ""
	case !strings.Contains(pattern, "/"):
		return "that is no kind of workspace, and a pattern must have a slash"
	case strings.HasPrefix(pattern, "!"):
		return `it starts with "!"; to leave a member out, put that in paths`
	case hasName(pattern, ".") || hasName(pattern, ".."):
		return `it has "." or ".." as a name`
	}
	if err := fileset.Validate(pattern); err != nil {
		return err.Error()
	}
	return ""
}

package policy

import (
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
)

const maxNameSize = 1024

func readCheck(n *node, tools *toolReader) (Check, error) {
	c := Check{Name: n.key}
	if fault := nameFault(c.Name); fault != "" {
		return Check{}, n.keyAt.refuse("the check name %s %s", quote(c.Name), fault).Then("rename the check")
	}
	if n.kind != tableKind {
		return Check{}, n.keyAt.refuse("%s is %s, but a check is a table", n.name(), n.kind).
			Then(`start the check with a line such as [check.test], and put run = "COMMAND" under it`)
	}
	err := n.readFields(
		field{"run", c.readRun},
		field{"setup", c.readSetup},
		field{"paths", c.readPaths},
		field{"env", c.readEnv},
		field{"tools", func(n *node) (err error) {
			c.Tools, err = tools.readAll(n)
			return err
		}},
		field{"timeout", c.readTimeout},
	)
	if err != nil {
		return Check{}, err
	}
	if c.Run == "" {
		return Check{}, n.keyAt.refuse("%s has no command", n.name()).Then(`add run = "COMMAND" to it`)
	}
	return c, nil
}

// nameFault says why name could not be typed as an argument or shown on one
// line, or returns "".
func nameFault(name string) string {
	switch {
	case name == "":
		return "is empty"
	case len(name) > maxNameSize:
		return "is longer than 1,024 bytes"
	case name[0] == '-':
		return "starts with a dash, like an option"
	case strings.ContainsFunc(name, unicode.IsControl):
		return "holds a control character"
	}
	return ""
}

func (c *Check) readRun(n *node) (err error) {
	if c.Run, err = n.string(); err != nil {
		return err
	}
	if strings.TrimSpace(c.Run) == "" {
		return n.at.refuse("%s is empty", n.name()).Then(`give it a command, such as run = "make test"`)
	}
	return nil
}

func (c *Check) readSetup(n *node) (err error) {
	c.Setup, err = n.string()
	return err
}

func (c *Check) readPaths(n *node) error {
	items, err := n.list()
	if err != nil {
		return err
	}
	// A key that no file decides would let one pass stand for ever.
	if len(items) == 0 {
		return n.keyAt.refuse("%s is an empty list", n.name()).
			Then("list the files that the check reads, or remove paths so that the whole tree counts")
	}
	for _, item := range items {
		p, err := readPath(item)
		if err != nil {
			return err
		}
		c.Paths = append(c.Paths, p)
	}
	return nil
}

func readPath(n *node) (Path, error) {
	text, err := n.string()
	if err != nil {
		return Path{}, err
	}
	clean := path.Clean(text)
	var fault string
	switch {
	case text == "":
		fault = "is empty"
	case path.IsAbs(text):
		fault = "is absolute"
	case slices.Contains(strings.Split(text, "/"), ".."):
		fault = `goes through ".."`
	case clean[0] == ':':
		fault = `starts with ":", and pathspec magic is not supported`
	default:
		return Path{Pattern: clean, Place: n.at.String()}, nil
	}
	return Path{}, n.at.refuse("the path %s %s", quote(text), fault).
		Then(`write it from the top of the repository, such as "src/lib"`)
}

func (c *Check) readEnv(n *node) error {
	entries, err := n.table()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !isEnvName(entry.key) {
			return entry.keyAt.refuse("%s is not the name of an environment variable", quote(entry.key)).
				Then("use letters, digits and underscores, and do not start with a digit")
		}
		if c.Env == nil {
			c.Env = make(map[string]string, len(entries))
		}
		if c.Env[entry.key], err = entry.string(); err != nil {
			return err
		}
	}
	return nil
}

// isEnvName reports whether every sh passes a variable of that name on.
func isEnvName(name string) bool {
	for i, r := range name {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}

func (c *Check) readTimeout(n *node) error {
	const next = `write a number and a unit in quotes, such as "90s", "10m" or "1h30m"`
	if n.kind != stringKind {
		return n.wrongKind(stringKind).Then(next)
	}
	timeout, err := time.ParseDuration(n.text)
	if err != nil || timeout <= 0 {
		return n.at.refuse("the timeout %s is not a positive duration", quote(n.text)).Then(next)
	}
	c.Timeout = timeout
	return nil
}

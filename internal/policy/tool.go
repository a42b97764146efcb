package policy

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A toolReader reads the tools of all checks, and limits the total size of
// their patterns. A pattern such as a{999} compiles to hundreds of times its
// length, so a policy full of them would take gigabytes.
type toolReader struct{ size int }

func (r *toolReader) readAll(n *node) ([]Tool, error) {
	entries, err := n.table()
	if err != nil {
		return nil, err
	}
	var tools []Tool
	for _, entry := range entries {
		tool, err := r.read(entry)
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
	}
	slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.Command, b.Command) })
	return tools, nil
}

func (r *toolReader) read(n *node) (Tool, error) {
	if strings.TrimSpace(n.key) == "" || strings.ContainsRune(n.key, 0) {
		return Tool{}, n.keyAt.refuse("the tool %s is not a command", quote(n.key)).
			Then(`write a command and a pattern, such as "go version" = 'go1\.26'`)
	}
	text, err := n.string()
	if err != nil {
		return Tool{}, err
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return Tool{}, badPattern(n, err)
	}
	r.size += expandedSize(tree)
	if r.size > MaxSize {
		const cause = "with their repeats written out, the tool patterns up to here are larger than %d characters"
		return Tool{}, n.at.refuse(cause, MaxSize).
			Then("use * or + in place of large counts such as {999}")
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return Tool{}, badPattern(n, err)
	}
	return Tool{Command: n.key, Pattern: pattern}, nil
}

func expandedSize(tree *syntax.Regexp) int {
	size := max(1, len(tree.Rune))
	for _, sub := range tree.Sub {
		size += expandedSize(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(1, tree.Min, tree.Max)
	}
	return size
}

func badPattern(n *node, err error) error {
	// The error's own text would repeat the pattern unquoted.
	why := "it does not compile"
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		why = fault.Code.String()
	}
	return n.at.refuse("%s is not a regular expression: %s", quote(n.text), why).Because(err).
		Then(`use RE2 syntax in single quotes, such as 'go1\.26'`)
}

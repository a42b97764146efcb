package members

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// The limits of a workspace's patterns, once their braces are multiplied out.
const (
	maxPatternSize = 1024
	maxPatternSum  = 1 << 20
	maxWildNames   = 10_000
)

// globs are the patterns of a Node workspace. They differ from those of .gitignore:
// they have braces, match only the folder itself, and pass over hidden folders. They
// are kept as trees of names, so that thousands of plain paths cost no more than one.
type globs struct {
	include, exclude globNode
	// named has the number of the last pattern that is exactly this path.
	named           map[string]int
	size, wildNames int
}

// A globNode is where some patterns have got to.
type globNode struct {
	plain map[string]*globNode
	wild  []wildName
	// deeper follows a "**", and so repeats for any number of folders.
	deeper  *globNode
	repeats bool
	// ends is the number, from 1, of the last pattern that ends here, or else 0.
	ends int
}

// A wildName matches one name of a path if any of its alternatives does.
type wildName struct {
	alternatives []string
	negated      bool
	size         int
	next         *globNode
}

// add takes in the pattern with this number.
func (g *globs) add(pattern string, number int) error {
	if len(pattern) > maxPatternSize {
		return errors.New("it is longer than 1,024 bytes")
	}
	root := &g.include
	for strings.HasPrefix(pattern, "!") && !strings.HasPrefix(pattern, "!(") {
		pattern = pattern[1:]
		if root == &g.include {
			root = &g.exclude
		} else {
			root = &g.include
		}
	}
	for pending := []string{strings.ReplaceAll(pattern, `\`, "/")}; len(pending) > 0; pending = pending[1:] {
		expanded := expandBraces(pending[0])
		for _, one := range expanded {
			g.size += len(one) + 1
		}
		if g.size > maxPatternSum || g.wildNames > maxWildNames {
			return errors.New("there are too many patterns, or alternatives in braces")
		}
		if len(expanded) > 1 {
			pending = append(pending, expanded...)
		} else if err := g.addPath(root, path.Clean(strings.TrimLeft(expanded[0], "/")), number); err != nil {
			return err
		}
	}
	return nil
}

// expandBraces multiplies out the first innermost {a,b} of a pattern, if it has one.
func expandBraces(pattern string) []string {
	open := -1
	for i := range len(pattern) {
		switch {
		case pattern[i] == '{':
			open = i
		case pattern[i] == '}' && open >= 0 && strings.Contains(pattern[open:i], ","):
			var expanded []string
			for alternative := range strings.SplitSeq(pattern[open+1:i], ",") {
				expanded = append(expanded, pattern[:open]+alternative+pattern[i+1:])
			}
			return expanded
		}
	}
	return []string{pattern}
}

func (g *globs) addPath(root *globNode, pattern string, number int) error {
	node := root
	isPlain := true
	for name := range strings.SplitSeq(pattern, "/") {
		wild, isWild, err := parseWildName(name)
		switch {
		case err != nil:
			return err
		case name == "**":
			node = node.anyDepth()
		case isWild:
			g.wildNames++
			node.wild = append(node.wild, wild)
			node = wild.next
		default:
			node = node.child(name)
		}
		isPlain = isPlain && !isWild
	}
	node.ends = number
	if isPlain && root == &g.include {
		g.named[pattern] = number
	}
	return nil
}

func (n *globNode) anyDepth() *globNode {
	if n.repeats {
		return n
	}
	if n.deeper == nil {
		n.deeper = &globNode{repeats: true}
	}
	return n.deeper
}

func (n *globNode) child(name string) *globNode {
	if n.plain == nil {
		n.plain = map[string]*globNode{}
	}
	if n.plain[name] == nil {
		n.plain[name] = new(globNode)
	}
	return n.plain[name]
}

// parseWildName knows *, ? and [a-z], and @(a|b) and !(a|b) as a whole name.
func parseWildName(name string) (wild wildName, isWild bool, err error) {
	wild = wildName{size: len(name), next: new(globNode)}
	name = strings.ReplaceAll(name, "[!", "[^")
	isGroup := strings.HasSuffix(name, ")") && (strings.HasPrefix(name, "@(") || strings.HasPrefix(name, "!("))
	wild.alternatives = []string{name}
	if isGroup {
		wild.negated = name[0] == '!'
		wild.alternatives = strings.Split(name[2:len(name)-1], "|")
	}
	for _, alternative := range wild.alternatives {
		opensGroup := func(opening string) bool { return strings.Contains(alternative, opening) }
		if slices.ContainsFunc([]string{"@(", "!(", "?(", "*(", "+("}, opensGroup) {
			return wild, false, errors.New("of the groups in brackets, only @(a|b) and !(a|b) as a whole name are read")
		}
		if strings.Contains(alternative, "{") && strings.Contains(alternative, "..") {
			return wild, false, errors.New("a range in braces is not read; list its values, as in {1,2,3}")
		}
		if _, malformed := path.Match(alternative, ""); malformed != nil {
			return wild, false, errors.New("it has a malformed [set of characters]")
		}
	}
	return wild, isGroup || strings.ContainsAny(name, "*?["), nil
}

func (w wildName) matches(name string, skipsHidden bool) bool {
	if skipsHidden && (w.negated || !strings.HasPrefix(w.alternatives[0], ".")) {
		return false
	}
	return w.negated != slices.ContainsFunc(w.alternatives, func(alternative string) bool {
		matches, _ := path.Match(alternative, name) // parseWildName has refused a malformed one.
		return matches
	})
}

// A globCursor is where the patterns have got to on arriving in a folder.
type globCursor struct {
	// path leads there from the folder that the patterns start in.
	path             string
	include, exclude []*globNode
}

func (g *globs) start() globCursor {
	return globCursor{".", g.include.appendTo(nil), g.exclude.appendTo(nil)}
}

// appendTo adds the node, and the one that an empty "**" leads to.
func (n *globNode) appendTo(nodes []*globNode) []*globNode {
	for ; n != nil && !slices.Contains(nodes, n); n = n.deeper {
		nodes = append(nodes, n)
	}
	return nodes
}

// work estimates what entering a folder of that name costs.
func (c globCursor) work(name string) int {
	nodes := slices.Concat(c.include, c.exclude)
	tries, size := len(nodes), 0
	for _, node := range nodes {
		tries += len(node.wild)
		for _, wild := range node.wild {
			size += wild.size
		}
	}
	return tries*(tries+entryWork) + size*len(name)
}

// enter moves into a folder. Only the patterns that include pass over a hidden one.
func (c globCursor) enter(name string) globCursor {
	isHidden := strings.HasPrefix(name, ".")
	return globCursor{path.Join(c.path, name), advance(c.include, name, isHidden), advance(c.exclude, name, false)}
}

func advance(nodes []*globNode, name string, skipsHidden bool) (next []*globNode) {
	for _, node := range nodes {
		if node.repeats && !skipsHidden {
			next = node.appendTo(next)
		}
		next = node.plain[name].appendTo(next)
		for _, wild := range node.wild {
			if wild.matches(name, skipsHidden) {
				next = wild.next.appendTo(next)
			}
		}
	}
	return next
}

// matches reports whether the cursor's folder is included. An exclusion wins
// wherever it stands, unless a later pattern names the folder exactly.
func (g *globs) matches(c globCursor) bool {
	excluded := lastEnding(c.exclude)
	return lastEnding(c.include) > 0 && (excluded == 0 || g.named[c.path] > excluded)
}

func lastEnding(nodes []*globNode) (last int) {
	for _, node := range nodes {
		last = max(last, node.ends)
	}
	return last
}

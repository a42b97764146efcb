// Package policy reads .pncc.toml: the checks that a project defines, what its
// gate requires and whose signatures it trusts. It does no I/O, so the caller
// decides which commit's file is believed.
package policy

import (
	"regexp"
	"time"

	"example.com/git-pncc/objects"
)

const (
	// File is the policy's name at the top of the tree.
	File = ".pncc.toml"
	// MaxSize is the size in bytes of the largest policy that Parse reads.
	MaxSize = 1 << 20
)

// A Level says how closely the gate ties commits to the sessions they name.
type Level string

// The attribution levels, as the policy spells them.
const (
	Off   Level = "off"
	Named Level = "named"
	Exact Level = "exact"
)

// A Tool is a command whose output must match Pattern before a check runs.
type Tool struct {
	Command string
	Pattern *regexp.Regexp
}

// A Path names part of the tree.
type Path struct {
	// Pattern is clean, slash-separated and relative to the top; "." is the
	// whole tree. It may hold glob characters but no pathspec magic.
	Pattern string
	// Place is where the policy says so, such as ".pncc.toml:7:10".
	Place string
}

// A Check is a command whose verdict is kept for the content it ran on.
type Check struct {
	Name, Run, Setup string
	// Paths decide the key. With none, the whole tree does.
	Paths []Path
	Env   map[string]string
	// Tools is sorted by command.
	Tools []Tool
	// Timeout is zero if the check has none.
	Timeout time.Duration
}

// A Policy is a valid .pncc.toml.
type Policy struct {
	// Checks is in file order.
	Checks []Check
	// Require names checks that exist, each once.
	Require     []string
	Attribution Level
	// Signers is the allowed-signers file. Its Pattern is empty if unset.
	Signers Path
}

// Check returns the check of that name.
func (p *Policy) Check(name string) (Check, bool) {
	for _, c := range p.Checks {
		if c.Name == name {
			return c, true
		}
	}
	return Check{}, false
}

// Parse reads a policy. Its error is a refusal that starts with the line and
// the byte column of the fault.
func Parse(data []byte) (*Policy, error) {
	if len(data) > MaxSize {
		return nil, objects.Refuse(objects.LimitExceeded, "%s is larger than %d bytes", File, MaxSize).
			Then("move long commands into scripts, and call those from %s", File)
	}
	root, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	p := &Policy{Attribution: Off}
	err = root.readFields(
		field{"check", p.readChecks},
		field{"gate", p.readGate},
		field{"trust", p.readTrust},
	)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Policy) readChecks(n *node) error {
	entries, err := n.table()
	if err != nil {
		return err
	}
	var tools toolReader
	for _, entry := range entries {
		c, err := readCheck(entry, &tools)
		if err != nil {
			return err
		}
		p.Checks = append(p.Checks, c)
	}
	return nil
}

func (p *Policy) readGate(n *node) error {
	return n.readFields(field{"require", p.readRequire}, field{"attribution", p.readAttribution})
}

func (p *Policy) readRequire(n *node) error {
	items, err := n.list()
	if err != nil {
		return err
	}
	names := make([]string, len(p.Checks))
	listed := make(map[string]bool, len(p.Checks))
	for i, c := range p.Checks {
		names[i], listed[c.Name] = c.Name, false
	}
	for _, item := range items {
		already, defined := listed[item.text]
		if !defined {
			return item.at.refuse("the required check %s is not defined", quote(item.text)).
				Then("%s", suggest(item.text, names, "define it in a [check.NAME] table, or take it out of require"))
		}
		if !already {
			listed[item.text] = true
			p.Require = append(p.Require, item.text)
		}
	}
	return nil
}

func (p *Policy) readAttribution(n *node) error {
	text, err := n.string()
	if err != nil {
		return err
	}
	p.Attribution = Level(text)
	switch p.Attribution {
	case Off, Named, Exact:
		return nil
	}
	return n.at.refuse("%s is not an attribution level", quote(text)).Then("write %q, %q or %q", Off, Named, Exact)
}

func (p *Policy) readTrust(n *node) error {
	return n.readFields(field{"signers", func(n *node) (err error) {
		p.Signers, err = readPath(n)
		return err
	}})
}

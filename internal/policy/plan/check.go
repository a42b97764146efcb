package plan

import (
	"errors"
	"strings"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/objects"
)

// A Check is one command for one content: a plain check, or that of one member.
type Check struct {
	// Check has a member's full name, as in "test:packages/core". Its Keep and its
	// Outputs start at the top.
	policy.Check
	// Definition is the [check.NAME] table that it comes from.
	Definition *policy.Check
	// Folder is where its command starts: a member's folder, or "" for a plain check.
	Folder string
	// RunEnv has more variables for the command alone, as NAME=VALUE.
	RunEnv []string
	// Needs are the checks that must pass before it, without those that they need.
	Needs []*Check
	// Err says why it has no key, and so cannot run or pass.
	Err error

	content *content
	member  int
	// semantics has no platform, and fingerprint is that of semantics.
	semantics   objects.Semantics
	fingerprint objects.Digest
	isComplete  bool
	getsOutputs bool
}

func newCheck(definition *policy.Check) *Check {
	return &Check{Check: *definition, Definition: definition}
}

// IsInvalid reports whether the policy or the commit keeps the check from having a
// key, so that a waiver is in order. Any other Err is this repository's fault.
func (c *Check) IsInvalid() bool {
	return errors.Is(c.Err, objects.PolicyInvalid) || errors.Is(c.Err, objects.MembersInvalid)
}

// Defined takes a member's folder off the name of its check.
func Defined(name, folder string) string {
	if folder == "" {
		return name
	}
	return strings.TrimSuffix(name, ":"+folder)
}

// Names is a set of names, each of which stands for one check or for all its members.
type Names map[string]bool

// NewNames returns the set of these names.
func NewNames(names ...string) Names {
	set := make(Names, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Has reports whether one of the names stands for the check.
func (n Names) Has(c *Check) bool { return n[c.Name] || n[c.Definition.Name] }

// Semantics identifies a run of the check on this machine. It must have no Err.
func (c *Check) Semantics() objects.Semantics { return c.semanticsOn(objects.ThisPlatform) }

func (c *Check) semanticsOn(platform objects.Platform) objects.Semantics {
	s := c.semantics
	if len(c.Platforms) > 0 {
		s.Platform = platform
	}
	return s
}

// Key is the key of a run on this machine, or "" if the check has an Err.
func (c *Check) Key() objects.Key { return c.KeyOn(objects.ThisPlatform) }

// KeyOn is Key for a run on any platform. That counts only if the check lists some.
func (c *Check) KeyOn(platform objects.Platform) objects.Key {
	if c.Err != nil {
		return ""
	}
	fingerprint := c.fingerprint
	if len(c.Platforms) > 0 {
		s := c.semanticsOn(platform)
		fingerprint, _ = s.Fingerprint(objects.Check) // It had one without the platform.
	}
	return objects.DeriveKey(objects.Check, "", fingerprint, "")
}

// RequiredKeys returns the key for each of RequiredPlatforms.
func (c *Check) RequiredKeys() (keys []objects.Key) {
	for _, platform := range c.RequiredPlatforms() {
		keys = append(keys, c.KeyOn(platform))
	}
	return keys
}

// Files returns the files of its checkout. It must have no Err.
func (c *Check) Files() (fileset.Selection, error) {
	if c.content.isWhole {
		return c.content.whole, nil
	}
	return c.content.partition.Select(c.member, c.content.workspace.Seen(c.member))
}

// NearFiles is Files without those that a member has only as manifests or for its setup.
func (c *Check) NearFiles() (fileset.Selection, error) {
	if c.content.isWhole {
		return c.content.whole, nil
	}
	return c.content.partition.SelectNear(c.member, c.content.workspace.Seen(c.member))
}

// SetupFiles returns the files that its setup sees. It must have no Err.
func (c *Check) SetupFiles() (fileset.Selection, error) {
	if len(c.SetupPaths) == 0 {
		return c.Files()
	}
	return c.content.setupFiles()
}

// Faults says why checks have no key, with one member's reason for all of its check.
func Faults(checks []*Check) (faults []error) {
	tables, reasons := map[string]bool{}, map[string]bool{}
	for _, c := range checks {
		if c.Err == nil {
			continue
		}
		// A check that gets another's outputs has that one's fault too.
		if !tables[c.Definition.Name] && !reasons[c.Err.Error()] {
			faults = append(faults, c.Err)
		}
		tables[c.Definition.Name], reasons[c.Err.Error()] = true, true
	}
	return faults
}

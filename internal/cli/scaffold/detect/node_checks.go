package detect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/text"
)

const buildScript, testScript = "build", "test"

// checkedScripts names the scripts that say whether a commit is good, but for the build.
func (n *nodeProject) checkedScripts() []string {
	isAbsent := func(script string) bool { return !n.root.offers(script) && !n.inMembers(script) }
	types := slices.DeleteFunc([]string{"typecheck", "type-check", "check-types", "types"}, isAbsent)
	if len(types) == 0 {
		types = slices.DeleteFunc([]string{"check:types", "test:types"}, isAbsent)
	}
	// This name stands for a linter, a type check or both. Beside both it would only repeat them.
	if len(types) == 0 || isAbsent("lint") {
		types = append(types, "check")
	}
	return slices.DeleteFunc(slices.Concat([]string{"lint"}, types, []string{testScript}), isAbsent)
}

func (n *nodeProject) inMembers(script string) bool {
	return slices.ContainsFunc(n.members, func(m nodePackage) bool { return m.offers(script) })
}

// checks has one check for each member where it can, and otherwise one for the whole project.
func (n *nodeProject) checks() []check {
	scripts := n.checkedScripts()
	builds := n.split(buildScript)
	checks := builds
	isBuilt := builds != nil
	for _, script := range scripts {
		if split := n.split(script); split != nil {
			checks = append(checks, split...)
			continue
		}
		whole := check{name: checkName(script), run: n.wholeCommand(script)}
		switch {
		case !n.mayLoadBuild(script):
		case builds != nil:
			whole.needs = []string{buildScript}
		default:
			whole.run = n.wholeCommand(buildScript) + " && " + whole.run
			isBuilt = true
		}
		checks = append(checks, whole)
	}
	if run := n.wholeCommand(buildScript); run != "" && !isBuilt {
		checks = append(checks, check{name: buildScript, run: run})
	}
	var once []check
	for _, c := range checks {
		isNamed := func(script string) bool { return checkName(script) == c.name }
		c.onlyNeeded = c.name != buildScript && !slices.ContainsFunc(scripts, isNamed)
		if !slices.ContainsFunc(once, func(other check) bool { return other.name == c.name }) {
			once = append(once, c)
		}
	}
	return once
}

// checkName has no colon, which would stand before a member's folder.
func checkName(script string) string { return strings.ReplaceAll(script, ":", "-") }

// mayLoadBuild reports whether the build must come before a script that runs whole. Tests
// may load what is built, and so may anything that follows an import to another package.
func (n *nodeProject) mayLoadBuild(script string) bool {
	buildsItself := regexp.MustCompile(`\b(turbo|nx|(run|pnpm|yarn) build)(\s|$)`)
	return n.wholeCommand(buildScript) != "" && (script == testScript || len(n.members) > 0) &&
		!buildsItself.MatchString(n.root.script("pre"+script)+" "+n.root.script(script))
}

// wholeCommand runs a script at the top, or else in the members. It is "" if none has it.
func (n *nodeProject) wholeCommand(script string) string {
	switch {
	case n.root.offers(script):
		return n.withHooks(n.manager.program+" run "+script, script)
	case !n.inMembers(script):
		return ""
	case !n.hasPlaceholder(script):
		return n.withHooks(strings.ReplaceAll(n.manager.inAll, "SCRIPT", script), script)
	}
	var oneByOne []string
	for _, member := range n.members {
		if member.offers(script) {
			folder := text.Shell("./" + member.folder)
			oneByOne = append(oneByOne, fmt.Sprintf("(cd %s && %s run %s)", folder, n.manager.program, script))
		}
	}
	return strings.Join(oneByOne, " && ")
}

// withHooks has npm run a script's pre and post scripts also for a user who has set ignore-scripts.
func (n *nodeProject) withHooks(command, script string) string {
	hasHook := func(p nodePackage) bool { return p.offers("pre"+script) || p.offers("post"+script) }
	isNeeded := hasHook(n.root) || slices.ContainsFunc(n.members, hasHook)
	if isNeeded && strings.HasPrefix(command, "npm ") && !strings.Contains(n.read(".npmrc"), "ignore-scripts") {
		return command + " --ignore-scripts=false"
	}
	return command
}

func (n *nodeProject) hasPlaceholder(script string) bool {
	return slices.ContainsFunc(n.members, func(m nodePackage) bool { return m.hasPlaceholder(script) })
}

// memberCommand runs a script in a member's folder, if that member has it.
func (n *nodeProject) memberCommand(script string) string {
	if n.manager.ifPresent != "" && !n.hasPlaceholder(script) {
		return n.withHooks(strings.ReplaceAll(n.manager.ifPresent, "SCRIPT", script), script)
	}
	const guarded = `script=$(%s -p 'require("./package.json").scripts?.[%q] ?? ""')
case $script in "" | *%q*) ;; *) %s run %s ;; esac
`
	return fmt.Sprintf(guarded, n.manager.runtime, script, placeholder, n.manager.program, script)
}

// split returns a check with each for the script, after those for all that it needs.
// It returns nil if one of them must run whole, or if its outputs cannot be passed on.
func (n *nodeProject) split(script string) []check {
	var checks []check
	added := map[string]bool{}
	// waiting has the scripts of the same member that need this one.
	var add func(script string, waiting []string) bool
	add = func(script string, waiting []string) bool {
		if added[script] {
			return !slices.Contains(waiting, script)
		}
		added[script] = true
		needs, isKnown := n.needsOf(script)
		if !isKnown || !n.runsInMembers(script) {
			return false
		}
		c := check{name: checkName(script), run: n.memberCommand(script), each: policy.EachNode}
		c.paths = withoutNotes(n.project)
		c.outputs, _ = n.outputsOf(script)
		for _, need := range needs {
			needed, ofDependencies := strings.CutPrefix(need, "^")
			chain := append(slices.Clone(waiting), script)
			if ofDependencies {
				chain = nil
			}
			if _, areKnown := n.outputsOf(needed); !areKnown || !add(needed, chain) {
				return false
			}
			c.needs = append(c.needs, checkName(need))
		}
		checks = append(checks, c)
		return true
	}
	if !add(script, nil) {
		return nil
	}
	return checks
}

// runsInMembers reports whether running the script in each member is all that the top would do.
func (n *nodeProject) runsInMembers(script string) bool {
	isPlain := regexp.MustCompile(`^\w[\w:.-]*$`).MatchString(script)
	// The members that each finds are those of the top.
	if n.folder != "." || !isPlain || !n.inMembers(script) {
		return false
	}
	hasHooks := n.root.offers("pre"+script) || n.root.offers("post"+script)
	return !n.root.offers(script) || !hasHooks && fansOut(n.root.script(script), script)
}

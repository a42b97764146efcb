package scaffold

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/internal/sys/text"
)

// A nodePackage is what matters here of a package.json.
type nodePackage struct {
	Scripts map[string]jsontext.Value `json:"scripts"`
	// Workspaces and Bin each have several shapes.
	Workspaces jsontext.Value `json:"workspaces"`
	Bin        jsontext.Value `json:"bin"`

	dir, source string
}

// A nodeManager is a package manager.
type nodeManager struct {
	program, install string
	// inEach runs the script SCRIPT in each package of a workspace that has it.
	inEach string
}

const npmInEach = "npm run SCRIPT --workspaces --if-present"

func nodeManagerOf(p project) nodeManager {
	switch {
	case p.has("pnpm-lock.yaml"):
		return nodeManager{"pnpm", "pnpm install --frozen-lockfile", "pnpm --recursive run SCRIPT"}
	case p.has("yarn.lock") && strings.Contains(p.read("yarn.lock"), "\n__metadata:"):
		return nodeManager{"yarn", "yarn install --immutable", "yarn workspaces foreach --all --topological-dev run SCRIPT"}
	case p.has("yarn.lock"):
		// Yarn 1 fails on a package that lacks the script.
		return nodeManager{"yarn", "yarn install --frozen-lockfile", npmInEach}
	case p.first("bun.lock", "bun.lockb") != "":
		return nodeManager{"bun", "bun install --frozen-lockfile", "bun run --filter '*' SCRIPT"}
	case p.first("package-lock.json", "npm-shrinkwrap.json") != "":
		return nodeManager{"npm", "npm ci --no-audit --no-fund", npmInEach}
	}
	return nodeManager{"npm", "npm install --no-audit --no-fund --no-package-lock", npmInEach}
}

// A nodeProject is a package, and the members of its workspace if it has one.
type nodeProject struct {
	manager nodeManager
	root    nodePackage
	members []nodePackage
}

func nodeStack(p project) (stack, error) {
	if !p.has("package.json") {
		return stack{}, nil
	}
	n, err := readNodeProject(p)
	if err != nil {
		return stack{}, err
	}
	s := stack{name: "node", checks: n.checks(), setup: n.manager.install, setupPaths: n.setupPaths(p), runtime: "node --version", unattended: true}
	if n.manager.program == "bun" {
		s.runtime = "bun --version"
	}
	return s, nil
}

func readNodeProject(p project) (nodeProject, error) {
	root, err := readNodePackage(p, "package.json")
	if err != nil {
		return nodeProject{}, err
	}
	n := nodeProject{manager: nodeManagerOf(p), root: root}
	patterns := stringsIn(root.Workspaces)
	if p.has("pnpm-workspace.yaml") {
		patterns = []string{"**"}
	}
	for _, file := range p.named("package.json") {
		if file == "package.json" || !isMember(path.Dir(file), patterns) {
			continue
		}
		// One that is broken is a test's data, or else the install will say so.
		if member, err := readNodePackage(p, file); err == nil {
			n.members = append(n.members, member)
		}
	}
	return n, nil
}

func readNodePackage(p project, file string) (nodePackage, error) {
	pkg := nodePackage{dir: path.Dir(file), source: p.read(file)}
	if err := json.Unmarshal([]byte(pkg.source), &pkg, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return pkg, unreadable(file, err)
	}
	return pkg, nil
}

func isMember(dir string, patterns []string) (member bool) {
	for _, pattern := range patterns {
		pattern, leavesOut := strings.CutPrefix(pattern, "!")
		pattern = path.Clean(pattern)
		above, _, deep := strings.Cut(pattern, "**")
		if matches, _ := path.Match(pattern, dir); matches || deep && strings.HasPrefix(dir, above) {
			member = !leavesOut
		}
	}
	return member
}

// stringsIn returns the strings in a value of any shape, without the names of objects.
func stringsIn(value jsontext.Value) []string {
	var one string
	var list []jsontext.Value
	var object map[string]jsontext.Value
	switch {
	case value.Kind() == '"' && json.Unmarshal(value, &one) == nil:
		return []string{one}
	case json.Unmarshal(value, &object) == nil:
		list = slices.Collect(maps.Values(object))
	case json.Unmarshal(value, &list) != nil:
		return nil
	}
	var all []string
	for _, item := range list {
		all = append(all, stringsIn(item)...)
	}
	return all
}

func (pkg nodePackage) script(name string) string {
	return strings.Join(stringsIn(pkg.Scripts[name]), " ")
}

// hasPlaceholder reports whether the script is the one that "npm init" writes, which only fails.
func (pkg nodePackage) hasPlaceholder(name string) bool {
	return strings.Contains(pkg.script(name), "no test specified")
}

func (pkg nodePackage) offers(name string) bool {
	return pkg.script(name) != "" && !pkg.hasPlaceholder(name)
}

func (n nodeProject) checks() []check {
	build := n.command("build")
	var checks []check
	for _, name := range []string{"lint", "typecheck", "type-check", "test"} {
		run := n.command(name)
		if run == "" {
			continue
		}
		// No files pass between checks. Tests may load what is built, and so may
		// anything that follows an import from one package to another.
		if build != "" && (name == "test" || len(n.members) > 0) {
			run = build + " && " + run
		}
		checks = append(checks, check{name, run})
	}
	if build != "" && n.command("test") == "" {
		checks = append(checks, check{"build", build})
	}
	return checks
}

// command runs a script at the top, or else in the members. It is "" if none has it.
func (n nodeProject) command(script string) string {
	if n.root.offers(script) {
		return n.manager.program + " run " + script
	}
	var oneByOne []string
	for _, member := range n.members {
		if member.offers(script) {
			oneByOne = append(oneByOne, "(cd "+text.Shell("./"+member.dir)+" && "+n.manager.program+" run "+script+")")
		}
	}
	switch {
	case len(oneByOne) == 0:
		return ""
	case slices.ContainsFunc(n.members, func(m nodePackage) bool { return m.hasPlaceholder(script) }):
		return strings.Join(oneByOne, " && ")
	}
	return strings.ReplaceAll(n.manager.inEach, "SCRIPT", script)
}

// setupPaths lists what the install reads. It is nil if that may be any file.
func (n nodeProject) setupPaths(p project) []string {
	packages := append([]nodePackage{n.root}, n.members...)
	if slices.ContainsFunc(packages, nodePackage.installsFromSources) || len(p.named("binding.gyp")) > 0 {
		return nil
	}
	paths := []string{"package.json"}
	for _, name := range []string{
		"package-lock.json", "npm-shrinkwrap.json", ".npmrc", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.*",
		"yarn.lock", ".yarnrc*", "bun.lock*", "bunfig.toml", ".nvmrc", ".node-version", ".tool-versions", "*mise.toml",
		"*lefthook*", ".simple-git-hooks.*",
	} {
		if len(p.named(name)) > 0 {
			paths = append(paths, name)
		}
	}
	for _, folder := range []string{".husky", ".yarn", "patches"} {
		if p.hasFolder(folder) {
			paths = append(paths, "/"+folder+"/")
		}
	}
	// A member's program gets its link in node_modules/.bin only if it is there.
	for _, member := range n.members {
		for _, program := range slices.Sorted(slices.Values(stringsIn(member.Bin))) {
			if file := path.Join(member.dir, program); p.has(file) {
				paths = append(paths, literalPattern(file))
			}
		}
	}
	return slices.Compact(paths)
}

// installsFromSources reports whether installing may build or copy the project's files.
func (pkg nodePackage) installsFromSources() bool {
	if strings.Contains(pkg.source, `"file:`) || strings.Contains(pkg.source, `"injected"`) {
		return true
	}
	needsNoSources := regexp.MustCompile(`^\s*(npx )?(husky( install)?|node \.husky/\S+|lefthook install|simple-git-hooks|patch-package|only-allow \w+|is-ci|true|exit 0|)\s*$`)
	for _, event := range []string{"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"} {
		for command := range strings.FieldsFuncSeq(pkg.script(event), func(r rune) bool { return strings.ContainsRune("&|;", r) }) {
			if !needsNoSources.MatchString(command) {
				return true
			}
		}
	}
	return false
}

// literalPattern is the pattern that matches one file alone.
func literalPattern(file string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(file)
}

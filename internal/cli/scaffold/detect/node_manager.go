package detect

import (
	"regexp"
	"slices"
	"strings"
)

// A nodeManager is a package manager. In its commands, SCRIPT stands for a script's name.
type nodeManager struct {
	program, install string
	// runtime is the program that runs JavaScript.
	runtime string
	// ifPresent runs the script of one package, if that has it. It is empty if there is no such command.
	ifPresent string
	// inAll runs the script in each package of a workspace that has it.
	inAll string
}

// nodeManagerOf takes the top's "packageManager", which outranks a stray lock file.
func nodeManagerOf(p project, declared string) nodeManager {
	program, version, _ := strings.Cut(declared, "@")
	if program == "" {
		program = lockedBy(p)
	}
	// Without a lock file, each tool's plain install resolves the versions.
	locked := func(flags string, lockFiles ...string) string {
		if p.first(lockFiles...) == "" {
			return program + " install"
		}
		return program + " install " + flags
	}
	m := nodeManager{
		program: program, runtime: "node",
		ifPresent: "npm run SCRIPT --if-present", inAll: "npm run SCRIPT --workspaces --if-present",
	}
	isLaterYarn := version != "" && !strings.HasPrefix(version, "1.") ||
		p.has(".yarnrc.yml") || strings.Contains(p.read("yarn.lock"), "\n__metadata:")
	switch {
	case program == "pnpm":
		m.install = locked("--frozen-lockfile", "pnpm-lock.yaml")
		m.ifPresent, m.inAll = "pnpm run --if-present SCRIPT", "pnpm --recursive run SCRIPT"
	case program == "yarn" && isLaterYarn:
		m.install = "yarn install --no-immutable" // Under CI, Yarn would refuse to make a lock file.
		if p.has("yarn.lock") {
			m.install = "yarn install --immutable"
		}
		m.ifPresent, m.inAll = "", "yarn workspaces foreach --all --topological-dev run SCRIPT"
	case program == "yarn":
		// Yarn 1 fails on a package that lacks the script, so npm runs those.
		m.install = locked("--frozen-lockfile", "yarn.lock")
	case program == "bun":
		m.install, m.runtime = locked("--frozen-lockfile", "bun.lock", "bun.lockb"), "bun"
		// Its --if-present falls back to a program of that name, such as /usr/bin/test.
		m.ifPresent, m.inAll = "", "bun run --filter '*' SCRIPT"
	case p.first("package-lock.json", "npm-shrinkwrap.json") != "":
		m.program, m.install = "npm", "npm ci --no-audit --no-fund"
	default:
		m.program, m.install = "npm", "npm install --no-audit --no-fund --no-package-lock"
	}
	return m
}

func lockedBy(p project) string {
	switch {
	case p.first("pnpm-lock.yaml", "pnpm-workspace.yaml") != "":
		return "pnpm"
	case p.has("yarn.lock"):
		return "yarn"
	case p.first("bun.lock", "bun.lockb") != "":
		return "bun"
	}
	return "npm"
}

// fansOut reports whether a command does no more than run one script in all members.
// Nx is left out, because it also runs targets that are no scripts.
func fansOut(command, script string) bool {
	// These change how the scripts run, and not which.
	manner := regexp.MustCompile(`^(run|run-script|-[ipstv]+|--(no-)?(if-present|parallel|sequential|stream|` +
		`silent|verbose|color|bail|continue|interlaced|aggregate-output|topological(-dev)?|cache|daemon|force)|` +
		`--(continue|(workspace-)?concurrency|jobs|reporter|output-logs|log-order|log-prefix|ui|cache-dir)=\S+)$`)
	command = regexp.MustCompile(`(concurrency|--jobs) +`).ReplaceAllString(command, "$1=")
	words := slices.DeleteFunc(strings.Fields(command), manner.MatchString)
	at := slices.Index(words, script)
	if at < 0 {
		return false
	}
	runner := regexp.MustCompile(`^(((npx|bunx?|yarn|pnpm( exec)?) )?(turbo|lerna)|npm (-ws|--workspaces|--ws)|` +
		`pnpm (-r|--recursive)|yarn workspaces( foreach( -[ipt]*[AW][iptv]*| --all| --worktree)?)?|` +
		`bun (--workspaces|--filter[ =]['"]\*['"]))$`)
	return runner.MatchString(strings.Join(slices.Delete(words, at, at+1), " "))
}

package e2e

import "testing"

const (
	cleanSubmodule = `git init -q ../lib && (cd ../lib && ` + firstCommit + `)
		git -c protocol.file.allow=always submodule -q add ../lib && git commit -qm Lib
		git config submodule.lib.ignore all; git config diff.ignoreSubmodules all
		git -C lib config status.showUntrackedFiles no
		`
	// Resolving as HEAD has it leaves nothing for git status to list.
	cleanConflict = `git switch -qc side; echo side >README; git commit -qam Side
		git switch -q main; echo main >README; git commit -qam Main
		resolve() { git checkout -q HEAD -- README; }
		`
)

func TestCleanCheckSeesEachKindOfDirt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, named string }{
		"modified":         {"echo x >>README", "README"},
		"deleted":          {"rm README", "README"},
		"executable":       {"chmod +x README", "README"},
		"staged only":      {"echo x >README; git add README; echo hello >README", "README"},
		"intent to add":    {"touch new; git add -N new", "new"},
		"untracked":        {"git config status.showUntrackedFiles no; touch '中 文'", "中 文"},
		"newline in name":  {"touch 'a\nb'", `a\nb`},
		"assume-unchanged": {"git update-index --assume-unchanged README; echo x >README", "README (an edit hidden"},
		"assumed, deleted": {"git update-index --assume-unchanged README; rm README", "README (an edit hidden"},
		"skip-worktree":    {"git update-index --skip-worktree README; echo x >README", "README (an edit hidden"},
		"same size and time": {`git config core.trustctime false; git config core.checkStat minimal
			touch -t 202001010000 README; git update-index --refresh
			echo HELLO >new; touch -r README new; mv new README`, "README"},
		"lying fsmonitor": {`printf '#!/bin/sh\nprintf "token\\0"' >../monitor; chmod +x ../monitor; git config core.fsmonitor "$WORK/monitor"
			touch -t 202001010000 README; git status; git status; echo x >>README`, "README"},
		"merge":               {cleanConflict + "git merge side || resolve", "a merge is under way"},
		"rebase":              {cleanConflict + "git rebase side || resolve", "a rebase is under way"},
		"cherry-pick":         {cleanConflict + "git cherry-pick side || resolve", "a cherry-pick is under way"},
		"revert":              {cleanConflict + "git revert side || resolve", "a revert is under way"},
		"submodule modified":  {cleanSubmodule + "echo x >lib/README", "lib/README"},
		"submodule untracked": {cleanSubmodule + "touch lib/new", "lib/new"},
		"submodule hidden":    {cleanSubmodule + "git -C lib update-index --assume-unchanged README; echo x >lib/README", "lib/README"},
		"submodule moved":     {cleanSubmodule + "git -C lib commit -q --allow-empty -m Moved", "lib"},
		"submodule picking":   {cleanSubmodule + "cd lib\n" + cleanConflict + "git cherry-pick side || resolve; cd ..; git update-index lib; git commit -q --allow-empty -m Moved", "a cherry-pick in lib"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			repo.sh(c.script)
			repo.pncc("run", "--", "sh", "-c", count).exits(125).says("DIRTY_WORKTREE", c.named)
			repo.ran(0)
			if repo.git("for-each-ref", "refs/pncc") != "" {
				t.Fatal("a refusal stored something")
			}
		})
	}
}

func TestCleanCheckPassesWhatIsNoEdit(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.sh(`echo a >assumed; echo s >skipped; git add -A; git commit -qm More
		git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped
		git config core.autocrlf true; rm README; git checkout -q README
		echo build >.git/info/exclude; mkdir build empty; touch build/out
		touch -t 202001010000 README assumed skipped
		cp .git/index ../index; touch .git/index.lock`)
	repo.pncc("run", "--", "true").exits(0)
	repo.sh("cmp .git/index ../index; test -e .git/index.lock")
}

func TestCleanCheckNamesOurOwnOutput(t *testing.T) {
	t.Parallel()
	for _, redirect := range []string{"out.log", "logs/today/out.log"} {
		repo := newRepo(t)
		repo.command("sh", "-c", "mkdir -p logs/today; git pncc run -- true >"+redirect).start().wait().
			exits(125).says("our own output is redirected into it, to " + redirect)
	}
}

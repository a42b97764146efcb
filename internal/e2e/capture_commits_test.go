package e2e

import (
	"strings"
	"testing"
)

func TestCaptureOfPartsOfTheWork(t *testing.T) {
	p := newCapturedRepo(t)
	p.sh("seq 10 >a && echo start >b && echo start >c && " + commitAll)
	claude := p.talk("claude")
	claude.writes("a", "at the top\n"+p.content("a")+"at the bottom\n")
	claude.shell("echo 'for commit FILE' >>b; echo 'for commit -a' >>c")
	between := strings.Repeat(" -", 10)

	p.sh(`printf 'y\nn\n' | git add -p a && git commit -qm Top`)
	p.blames("a", "claude"+between)
	p.sh("git commit -qm One b")
	p.names(1)
	p.blames("b", "- claude")
	p.sh("git commit -qam Rest")
	p.names(1)
	p.blames("a", "claude"+between+" claude")
	p.blames("c", "- claude")

	// A line that is staged stays the agent's, whatever becomes of the file.
	claude.writes("d", "as it was staged\n")
	p.git("add", "d")
	claude.writes("d", "as it is later\n")
	p.git("commit", "-qm", "Staged")
	p.blames("d", "claude")
	p.captures(4)
	p.pncc("verify", "--range", "base..HEAD").exits(0)
}

func TestCaptureOfAnAmend(t *testing.T) {
	p := newCapturedRepo(t)
	p.talk("claude").writes("a", "from the first commit\n")
	p.sh("git add -A && git commit -qs -m Work")
	if trailers := p.git("log", "-1", "--format=%(trailers:keyonly)"); !strings.HasPrefix(trailers, "Signed-off-by\nHuman-") {
		t.Errorf("the trailers are not one paragraph: %s", trailers)
	}
	// The earlier capture is all that is needed.
	p.pncc("forget", "--older-than", "0s").exits(0)
	p.talk("codex").writes("b", "from the amend\n")
	for i, how := range []string{"--no-edit", "-m Reworded", "--edit", "--no-verify --no-edit", "--no-edit --reset-author"} {
		p.sh("echo mine >>c && git add -A && git commit -q --amend " + how)
		p.names(1)
		p.captures(2 + i)
		p.blames("a", "claude")
		p.blames("b", "codex")
		p.pncc("inspect", "HEAD", "--json").has("receipt.repository.head=" + p.git("rev-parse", "HEAD"))
	}
	p.sh("git rm -q a b && git commit -q --amend --no-edit")
	p.names(0)
	p.pncc("verify", "--range", "base..HEAD").exits(0)
}

func TestCaptureOfAnAbortedCommit(t *testing.T) {
	p := newCapturedRepo(t)
	p.talk("claude").writes("a", "by the agent\n")
	p.write("../template", "Say why\n")
	p.sh(`git add -A
		for how in '' -s -v '-m ""'; do if eval git commit -q $how; then exit 1; fi; done
		if git -c commit.template=../template commit -q; then exit 1; fi
		for how in '-t ../template' -at../template --template=../template '--no-edit --templ ../template'; do
			if git commit -q $how; then exit 1; fi
		done
		mkdir inner && if git -C inner commit -q -t ../../template; then exit 1; fi
		if git -c core.commentChar=';' commit -q; then exit 1; fi
		if git -c gpg.program=false commit -qS -m Unsigned; then exit 1; fi`)
	p.captures(0)

	// The message of the failed commit is used again, for other content.
	p.sh("cp .git/COMMIT_EDITMSG ../message && echo mine >>a && git commit -qav -e -F ../message")
	p.names(1)
	p.captures(1)
	p.blames("a", "claude person")
	p.pncc("verify", "--range", "base..HEAD").exits(0)

	p.talk("claude").writes("b", "by the agent again\n")
	p.sh("git add -A && git commit -qm '#12 is no comment'")
	if subject := p.git("log", "-1", "--format=%s"); subject != "#12 is no comment" {
		t.Errorf("the subject is %q", subject)
	}
}

func TestCaptureOfTheAgentsOwnCommit(t *testing.T) {
	p := newCapturedRepo(t)
	claude := p.talk("claude")
	claude.writes("a", "before the call\n")
	claude.shell("echo 'in the same call' >>a && " + commitAll)
	p.names(1)
	p.blames("a", "claude claude")

	// gemini turns Git's hooks off.
	p.sh("echo mine >b")
	p.talk("gemini").shell("echo 'with hooks off' >>b && git add -A && git -c core.hooksPath= commit -qm Work")
	p.names(0)
	p.blames("b", "person gemini")
	p.pncc("inspect", "HEAD", "--json").has("request.kind=capture")
	p.captures(2)
}

func TestCaptureIsClosedByThePush(t *testing.T) {
	p := newCapturedRepo(t)
	p.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main && rm .git/hooks/post-commit")
	claude := p.talk("claude")
	claude.writes("a", "without any hook\n")
	p.sh("git add -A && git -c core.hooksPath=/dev/null commit -qm Work")

	// The work tree of this commit is gone by the time of the push.
	p.git("worktree", "add", "-q", "../linked")
	p.at("linked").talk("codex").writes("b", "without post-commit\n")
	p.at("linked").sh(commitAll)
	p.sh("git worktree remove ../linked && git merge -q linked && git gc -q --prune=now")
	p.captures(0)
	p.sh("git push -q origin main && git clone -q ../remote ../fresh")
	fresh := p.at("fresh")
	fresh.pncc("fetch").exits(0)
	fresh.blames("a", "claude")
	fresh.blames("b", "codex")
}

func TestCaptureSurvivesRewrittenHistory(t *testing.T) {
	p := newCapturedRepo(t)
	claude := p.talk("claude")
	p.sh("git switch -qc upstream && echo mine >other && " + commitAll + " && git switch -q main")
	claude.writes("a", "in a commit with a trailer\n")
	p.sh(commitAll)
	claude.shell("echo 'in a fixup, whose message is dropped' >>a")
	p.sh("git commit -qa --fixup HEAD")
	claude.writes("b", "in a commit without a trailer\n")
	p.sh("git add -A && git -c core.hooksPath= commit -qm Unhooked && git rebase -qi --autosquash upstream")
	claude.prompt()
	p.blames("a", "claude claude")
	p.blames("b", "claude")

	p.sh("git reset -q --soft upstream && git commit -qm 'As one'")
	p.blames("a", "claude claude")
	p.blames("b", "claude")

	p.pncc("forget", "--older-than", "0s").exits(0)
	p.sh("git switch -q upstream && git merge -q --squash main && git commit -qm 'In my own words'")
	p.names(1)
	p.blames("a", "claude claude")
}

func TestCaptureBesideAFormatterAndAManager(t *testing.T) {
	p := newCapturedRepo(t)
	// As husky does, the hooks are in another folder and start a second shell.
	p.hookCaptures("../husky")
	p.write("../husky/commit-msg", "#!/bin/sh\nsh -ec 'git pncc hooks run commit-msg \"$1\"; true' sh \"$@\"\ntrue\n")
	p.write("../husky/pre-commit", "#!/bin/sh\nsed 's/  */ /g' a >x && mv x a && git add a\n")
	p.git("config", "core.hooksPath", "../husky")
	p.talk("claude").writes("a", "left alone\nchanged   by the formatter\n")
	p.sh("git add -A && git commit -qem Work")
	p.blames("a", "claude claude")
	p.sh("GIT_EDITOR='echo Reworded >' git commit -q --amend")
	p.names(1)
	p.pncc("verify", "--range", "base..HEAD").exits(0)
}

func TestCaptureIsNeverInTheWay(t *testing.T) {
	p := newCapturedRepo(t)
	claude := p.talk("claude")
	doctorSays := func(text string) {
		t.Helper()
		if said := p.pncc("doctor").stdout; !strings.Contains(strings.Join(strings.Fields(said), " "), text) {
			t.Errorf("doctor does not say %q:\n%s", text, said)
		}
	}
	if said := p.sh("echo nonsense | git pncc hooks run agent claude 2>&1; cd .. && echo '{}' | git pncc hooks run agent codex 2>&1"); said != "" {
		t.Errorf("a hook said %q", said)
	}
	doctorSays("claude gave its hook no JSON event")

	claude.writes("a", "lost with the state\n")
	p.sh("echo damage >.git/pncc/capture/state-2 && " + commitAll)
	p.blames("a", "-")
	doctorSays("is damaged")

	// A trailer whose capture would not count would stop the push.
	claude.writes("c", "not signed\n")
	p.write(".pncc.toml", capturePolicy+"[trust]\nsigners = \"signers\"\n")
	p.sh(`ssh-keygen -qt ed25519 -N '' -f ../key && echo "dev@example.com $(cat ../key.pub)" >signers && ` + commitAll)
	p.names(0)
	p.captures(0)
	doctorSays("would not count")

	p.sh("git config pncc.sign true && git config user.signingKey $WORK/key && git commit -q --amend --no-edit")
	p.pncc("inspect", "HEAD", "--json").has("request.kind=capture", "verdict=DRAFT", "untrusted=false")
}

func TestCaptureGoesWithForget(t *testing.T) {
	p := newCapturedRepo(t)
	p.git("worktree", "add", "-q", "../linked")
	p.at("linked").talk("codex").writes("a", "waits elsewhere\n")
	claude := p.talk("claude")
	claude.writes("a", "young enough\n")
	p.pncc("forget", "--older-than", "1h").exits(0)
	p.sh(commitAll)
	p.blames("a", "claude")

	claude.writes("b", "too old\n")
	p.pncc("forget", "--older-than", "1ms").exits(0)
	p.sh(commitAll)
	p.blames("b", "-")

	p.pncc("forget", "--older-than", "0s").exits(0)
	if left := p.sh("find .git -path .git/refs -prune -o -name capture -print"); left != "" {
		t.Errorf("forget left %s", left)
	}
}

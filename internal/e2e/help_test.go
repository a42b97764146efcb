package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestHelpCompletesInRealShells(t *testing.T) {
	t.Parallel()
	const gitsOwn = "/usr/share/bash-completion/completions/git"
	for shell, script := range map[string]string{
		"bash": `. ` + gitsOwn + `; . <(git pncc completion bash)
			COMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); __git_wrap__git_main; echo "${COMPREPLY[@]}"`,
		"fish": `set dir (mktemp -d -p ~); git pncc completion fish >$dir/git-pncc.fish
			set -p fish_complete_path $dir; complete -C $LINE | cut -f1`,
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			if _, err := os.Stat(gitsOwn); err != nil && shell == "bash" {
				t.Skip(err)
			}
			repo := newRepo(t)
			repo.pncc("run", "--id", "fix-42", "--", "true").exits(0)
			for line, want := range map[string]string{
				"git pncc insp": "inspect", "git -C . pncc show fix": "fix-42", "git pncc log --sum-by pers": "persona",
				"git pncc run --keep-o": "--keep-output", "git pncc verify --rev mai": "main",
			} {
				if got := repo.with("LINE="+line).command(shell, "-c", script).start().wait(); strings.TrimSpace(got.stdout) != want {
					t.Errorf("%q should complete to %s, but %v", line, want, got)
				}
			}
		})
	}
}

# What every trial starts with. A trial tries git pncc beside real tools, and reads this file first:
#
#   . "$(dirname "$0")/prelude.sh"
#
# It then stands at $top, the top of this checkout, and has the scratch folder $work.
# A trial that starts a server puts its process id in $server_pid, and the server ends with the trial.
set -eu
cd "$(dirname "$0")/../.."
top=$PWD
work=$(mktemp -d)
server_pid=

clean_up() {
	if [ -n "$server_pid" ]; then
		kill "$server_pid" && wait "$server_pid" || :
	fi
	rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' HUP INT TERM

# install_pncc builds this checkout, and puts the program first on PATH.
install_pncc() {
	go build -C "$top" -o "$work/bin/git-pncc" .
	export PATH="$work/bin:$PATH"
}

# isolate_git replaces the user's Git settings with a made-up identity.
isolate_git() {
	export GIT_CONFIG_GLOBAL="$work/gitconfig" GIT_CONFIG_NOSYSTEM=1 GIT_TERMINAL_PROMPT=0
	git config --global user.name Dev
	git config --global user.email dev@example.com
	git config --global init.defaultBranch main
}

# fail MESSAGE ends the trial. It names $subject, if the trial has set that, and shows what the last command said.
fail() {
	[ ! -f "$work/said" ] || cat "$work/said" >&2
	echo "FAILED: ${subject:+$subject: }$*" >&2
	exit 1
}

# succeeds and fails run a command, and keep what it said. says looks for a pattern in that.
succeeds() { "$@" >"$work/said" 2>&1 || fail "$* failed"; }
fails() { if "$@" >"$work/said" 2>&1; then fail "$* succeeded"; fi; }
says() { grep -q -- "$1" "$work/said" || fail "the last command did not say: $1"; }

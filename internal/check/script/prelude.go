package script

import "strings"

// functions are what a rewritten script calls.
//
// None of them exits. To stop the script one runs a command that fails, and leaves
// the rest to -e. The shell ignores -e wherever a result is tested, also inside a
// function that is called there, so in such a place they change nothing. Each keeps $?.
//
// __pncc_dropped follows a command whose status the shell drops. It is told whether 1 is
// an answer, as from grep; xargs makes 123 of that. 141 and 143 are SIGPIPE and SIGTERM.
//
// __pncc_asked follows a program in a condition or after "!". It is given the lowest status that is an error.
//
// __pncc_speak notes the status that __pncc_spoken gives to a pipeline. Each shell has
// a file of its own for that, since one pipeline may run in several jobs at once.
// __pncc_speak_up does so only under pipefail.
//
// Notes are written with 1<>, since a file that is truncated is flushed to the disk.
const functions = `
__pncc_status() { return "${1-$?}"; };
__pncc_line() { set -- "$?" "$1"; echo "$2" 1<>"$__pncc_notes/` + lineFile + `"; return "$1"; };
__pncc_lax() { set -- "$?"; case $- in *e*) __pncc_strict=1 ;; esac; set +e; return "$1"; };
__pncc_error() { echo "$1 $2" 1<>"$__pncc_notes/` + errorFile + `"; };
__pncc_dropped() {
	set -- "$?" "$1" "$2";
	case ${__pncc_strict-}:$3:$1 in
		:* | *:0 | *:141 | *:143 | *:true:1 | *:true:123) ;;
		*) __pncc_error "$1" "$2" ;;
	esac;
	return "$1";
};
__pncc_asked() {
	set -- "$?" "$1" "$2";
	case $-${__pncc_strict:+e} in *e*)
		if [ "$1" -ge "$3" ] && [ "$1" -le 127 ]; then __pncc_error "$1" "$2"; fi ;;
	esac;
	return "$1";
};
__pncc_pid() { exec /bin/sh -c 'echo "$PPID"'; };
__pncc_listen() {
	set -- "$?";
	__pncc_speaker=$__pncc_notes/speaker$(__pncc_pid);
	echo 0 1<>"$__pncc_speaker";
	return "$1";
};
__pncc_speak() { set -- "$?"; case $1 in 0 | 141) ;; *) echo "$1" 1<>"$__pncc_speaker" ;; esac; return "$1"; };
__pncc_speak_up() {
	set -- "$?";
	if [ "${__pncc_pipefail-}" = true ]; then __pncc_status "$1" || __pncc_speak; fi;
	return "$1";
};
__pncc_spoken() {
	set -- "$?";
	IFS= read -r __pncc_noted <"$__pncc_speaker" || return;
	[ "$__pncc_noted" = 0 ] || return "$__pncc_noted";
	return "$1";
};
__pncc_watch() { set -- "$?" "$1"; trap "__pncc_note $2" EXIT; return "$1"; };
__pncc_note() { set -- "$?" "$1"; [ "$1" = 141 ] || echo "$1" 1<>"$__pncc_notes/$2"; };
__pncc_piped() {
	set -- "$?" "$1" "$2";
	IFS= read -r __pncc_noted <"$__pncc_notes/$2";
	if [ "$__pncc_noted" != 0 ]; then __pncc_line "$3"; __pncc_status "$__pncc_noted"; fi;
	return "$1";
};
`

// jobFunctions make wait fail if any job that it waits for has failed. The shell's own
// reports only the last that is named, and none if none is named. In that case a job
// that ended by SIGTERM, as after kill, is no failure.
//
// __pncc_end is a shell's last command. It finds a job that has failed with nobody waiting for it,
// as a server does whose port is taken. One that the script has killed may end as it likes.
// One that still runs is noted. A later wait that has no job was meant for that one, and is an error.
//
// In "$(jobs -p)" dash lists nothing, so that a loop over it would wait for nothing.
//
// A subshell has the variables of its parent, but not its jobs. __pncc_own_jobs
// knows one by its process id, which $$ does not give.
const jobFunctions = `
__pncc_own_jobs() {
	set -- "$(__pncc_pid)";
	[ "$1" = "${__pncc_shell-}" ] || __pncc_jobs=' ';
	__pncc_shell=$1;
};
__pncc_job() { __pncc_own_jobs; __pncc_jobs="$__pncc_jobs$! "; eval "__pncc_line$!=$1"; };
kill() { [ "${1-}" = -0 ] || __pncc_killed="${__pncc_killed-} $(printf '%s ' "$@")"; command kill "$@"; };
jobs() {
	if [ "$*" != -p ]; then command jobs "$@"; return; fi;
	eval "set -- ${__pncc_jobs-}";
	for __pncc_pid do if command kill -0 "$__pncc_pid" 2>/dev/null; then echo "$__pncc_pid"; fi; done;
};
__pncc_missed() {
	case $-:${__pncc_is_ending-} in *e*:) ;; *) return 0 ;; esac;
	[ -s "$__pncc_notes/` + leftFile + `" ] || return 0;
	IFS= read -r __pncc_noted <"$__pncc_notes/` + leftFile + `";
	echo 1 1<>"$__pncc_notes/` + missedFile + `";
	__pncc_error 1 "$__pncc_noted";
};
__pncc_end() {
	__pncc_last=$?;
	__pncc_is_ending=1;
	case $- in *e*) __pncc_own_jobs; eval "set -- $__pncc_jobs" ;; esac;
	for __pncc_pid do
		case ${__pncc_killed-} in *[!0-9]"$__pncc_pid "* | *" %"*) continue ;; esac;
		eval "__pncc_noted=\$__pncc_line$__pncc_pid";
		if command kill -0 "$__pncc_pid"; then
			echo "$__pncc_noted" 1<>"$__pncc_notes/` + leftFile + `";
			continue;
		fi;
		wait "$__pncc_pid" || :;
		case $__pncc_ended in
			0 | 130 | 137 | 141 | 143) ;;
			*) __pncc_error "$__pncc_ended" "$__pncc_noted" ;;
		esac;
	done;
	return "$__pncc_last";
};
wait() {
	__pncc_own_jobs;
	__pncc_failed=0;
	__pncc_excused=0;
	if [ "$#" = 0 ]; then eval "set -- $__pncc_jobs"; __pncc_excused=143; fi;
	if [ "$#" = 0 ]; then __pncc_missed; fi;
	for __pncc_pid do
		__pncc_ended=0;
		command wait "$__pncc_pid" || __pncc_ended=$?;
		case $__pncc_ended in 0 | "$__pncc_excused") ;; *) __pncc_failed=$__pncc_ended ;; esac;
		case $__pncc_jobs in *" $__pncc_pid "*)
			__pncc_jobs="${__pncc_jobs% "$__pncc_pid" *} ${__pncc_jobs#* "$__pncc_pid" }" ;;
		esac;
	done;
	[ "$__pncc_excused" = 0 ] || command wait;
	return "$__pncc_failed";
};
`

// prelude is the start of a rewritten script's first line.
func prelude(notes string, hasJobs bool) string {
	text := functions
	if hasJobs {
		text += jobFunctions
	}
	quoted := "'" + strings.ReplaceAll(notes, "'", `'\''`) + "'"
	return "set -e; __pncc_notes=" + quoted + "; " + strings.Join(strings.Fields(text), " ") + " "
}

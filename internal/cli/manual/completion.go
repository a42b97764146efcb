package manual

import (
	"cmp"
	"fmt"
	"strings"
)

func quoted(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// Bash is the completion for bash. Git's own completion calls _git_pncc, and
// provides the helpers that it uses.
func (m Manual) Bash() string {
	offer := func(v Value) string {
		return cmp.Or(map[Source]string{
			Files: ":", Programs: `__gitcomp_nl "$(compgen -c -- "$cur")"`, Remotes: `__gitcomp_nl "$(__git_remotes)"`,
			Revisions: "__git_complete_revlist", Sessions: `__gitcomp_nl "$(` + listSessions + `)"`,
		}[v.Source], "__gitcomp "+quoted(strings.Join(v.Words, " ")))
	}
	var names []string
	var values, flags, operands strings.Builder
	for _, c := range m.Commands {
		names = append(names, c.names()...)
		var spellings []string
		for _, f := range c.Flags {
			spellings = append(spellings, "--"+f.Name)
			if f.Placeholder == "" {
				continue
			}
			var patterns []string
			for _, spelling := range f.spellings() {
				patterns = append(patterns, c.Name+","+spelling)
			}
			fmt.Fprintf(&values, "\t%s) %s ;;\n", strings.Join(patterns, "|"), offer(f.Value))
		}
		pattern := strings.Join(c.names(), ",-*|") + ",-*"
		fmt.Fprintf(&flags, "\t\t%s) __gitcomp %s ;;\n", pattern, quoted(strings.Join(spellings, " ")))
		fmt.Fprintf(&operands, "\t\t%s) %s ;;\n", strings.ReplaceAll(pattern, "-*", "*"), offer(c.Operand))
	}
	return fmt.Sprintf(`# Completion of git pncc for bash, from "git pncc completion bash". It needs Git's own.

_git_pncc() {
	local at=$((${__git_cmd_idx:-1} + 1)) flag=$prev i
	[[ ${words[0]} == *git-pncc ]] && at=1
	if ((cword <= at)); then
		__gitcomp %s
		return
	fi
	for ((i = at + 1; i < cword; i++)); do
		if [[ ${words[at]},${words[i]} == run,-- ]]; then
			((i + 1 == cword)) && %s
			return
		fi
	done
	if [[ $cur == --*=* ]]; then
		flag=${cur%%%%=*}
		local cur=${cur#*=}
	fi
	case ${words[at]},$flag in
%s	*)
		case ${words[at]},$cur in
%s%s		esac
		;;
	esac
}

if declare -F __git_complete >/dev/null; then __git_complete git-pncc _git_pncc; fi
`, quoted(strings.Join(names, " ")), offer(Value{Source: Programs}), &values, &flags, &operands)
}

// Zsh is the completion for zsh. Zsh's completion for Git calls the function _git-pncc.
func (m Manual) Zsh() string {
	offer := func(v Value) string {
		if len(v.Words) > 0 {
			return "(" + strings.Join(v.Words, " ") + ")"
		}
		return cmp.Or(map[Source]string{
			Files:    "_files",
			Remotes:  "{compadd -- $(git remote 2>/dev/null)}",
			Sessions: "{compadd -- $(" + listSessions + ")}",
			Revisions: `{compset -P "*.."; compadd -- HEAD ` +
				`$(git rev-parse --symbolic --branches --tags --remotes 2>/dev/null)}`,
		}[v.Source], " ")
	}
	escape := strings.NewReplacer("[", `\[`, "]", `\]`, ":", `\:`).Replace
	var names, cases strings.Builder
	for _, c := range m.Commands {
		for _, name := range c.names() {
			fmt.Fprintf(&names, "\t\t%s\n", quoted(name+":"+c.Summary))
		}
		fmt.Fprintf(&cases, "%s)\n\t_arguments -S \\\n", strings.Join(c.names(), "|"))
		for _, f := range c.Flags {
			spec := "--" + f.Name + "[" + escape(f.Usage) + "]"
			if f.Placeholder != "" {
				spec = "*--" + f.Name + "=[" + escape(f.Usage) + "]:" + f.Placeholder + ":" + offer(f.Value)
			}
			fmt.Fprintf(&cases, "\t\t%s \\\n", quoted(spec))
		}
		operand := "*:argument:" + offer(c.Operand)
		if c.Operand.Source == Programs {
			operand = "(-)*::command:_normal"
		}
		fmt.Fprintf(&cases, "\t\t%s\n\t;;\n", quoted(operand))
	}
	return fmt.Sprintf(`#compdef git-pncc
#description %s
# Completion of git pncc for zsh, from "git pncc completion zsh". Save it as _git-pncc in $fpath.

if ((CURRENT == 2)); then
	local -a subcommands=(
%s	)
	_describe command subcommands
	return
fi
shift words
((CURRENT--))
case $words[1] in
%sesac
`, purpose, &names, &cases)
}

// Fish is the completion for fish. Fish's completion for Git hands over to that of git-pncc.
func (m Manual) Fish() string {
	quote := func(s string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(s) + "'" }
	offer := func(v Value) string {
		if v.Source == Files {
			return "-F"
		}
		return "-f -a " + quote(cmp.Or(map[Source]string{
			Programs: "(__git_pncc_wrapped)", Remotes: "(git remote 2>/dev/null)", Sessions: "(" + listSessions + ")",
			Revisions: "HEAD (git rev-parse --symbolic --branches --tags --remotes 2>/dev/null)",
		}[v.Source], strings.Join(v.Words, " ")))
	}
	var b strings.Builder
	b.WriteString(`# Completion of git pncc for fish, from "git pncc completion fish".

function __git_pncc_using
    set -l words (commandline -opc)
    test "$words[2]" = pncc; and set -e words[1]
    contains -- "$words[2]" $argv
end

function __git_pncc_wrapped
    set -l words (commandline -opc)
    set -l at (contains -i -- -- $words); or return
    set -e words[1..$at]
    set -l typed (commandline -ct)
    complete -C (string join ' ' -- (string escape -- $words) "$typed")
end

`)
	for _, c := range m.Commands {
		using := "complete -c git-pncc -n " + quote("__git_pncc_using "+strings.Join(c.names(), " "))
		fmt.Fprintf(&b, "complete -c git-pncc -n '__git_pncc_using \"\"' -f -a %s -d %s\n%s %s\n",
			quote(strings.Join(c.names(), " ")), quote(c.Summary), using, offer(c.Operand))
		for _, f := range c.Flags {
			fmt.Fprintf(&b, "%s -l %s -d %s", using, f.Name, quote(f.Usage))
			if f.Placeholder != "" {
				b.WriteString(" -r " + offer(f.Value))
			}
			b.WriteByte('\n')
		}
	}
	return b.String()
}

package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/internal/history"
	"example.com/git-pncc/internal/manual"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
)

func helpCommand() command {
	return command{
		name: "help", operands: "[COMMAND]", max: 1, anywhere: true, action: (*call).help,
		summary: "explain a command, or print the man page",
		about:   "git pncc --help works once the man page is in a man1 folder that man searches; doctor names one.",
		example: "git pncc help run\ngit pncc help --man >~/.local/share/man/man1/git-pncc.1",
		flags:   []cli.Flag{boolFlag("man", "print the man page, in roff")},
	}
}

func (c *call) help() error {
	switch name := c.Args().First(); {
	case c.Bool("man"):
		return c.emitText(newManual().Man())
	case name == "":
		return c.emitText(newManual().Overview())
	default:
		cmd, err := findCommand(name)
		if err != nil {
			return err
		}
		return c.emitText(cmd.describe("").Help())
	}
}

func (c *call) emitText(plain string) error {
	return emit(&c.output, struct {
		Text string `json:"text"`
	}{plain}, plain)
}

func completionCommand() command {
	return command{
		name: "completion", operands: "bash | zsh | fish | refs", min: 1, max: 1, anywhere: true, action: (*call).completion,
		summary: "print the completion script for a shell",
		about:   "The scripts call \"completion refs\", which lists the latest requests and sessions.",
		example: "git pncc completion bash >~/.local/share/bash-completion/completions/git-pncc\n" +
			"git pncc completion zsh >\"$fpath[1]/_git-pncc\"\ngit pncc completion fish >~/.config/fish/completions/git-pncc.fish",
	}
}

func (c *call) completion() error {
	what, err := choose(c, "completion", c.Args().First(), []string{"bash", "zsh", "fish", "refs"})
	if err != nil {
		return err
	}
	if m := newManual(); what != "refs" {
		return c.emitText(map[string]func() string{"bash": m.Bash, "zsh": m.Zsh, "fish": m.Fish}[what]())
	}
	if err := c.open(); err != nil {
		return err
	}
	listing, err := history.List(c.reader(), history.Query{Limit: 100})
	if err != nil {
		return err
	}
	var out strings.Builder
	for _, row := range listing.Rows {
		// Anyone who shares the ledger chooses ids, and a shell types these unquoted.
		if id := history.Value(row.ID); id == text.Shell(id) && id[0] != '-' && id[0] != '=' && !row.Superseded {
			out.WriteString(id + "\n")
		}
		out.WriteString(string(row.Session) + "\n")
	}
	return c.emitText(out.String())
}

func newManual() manual.Manual {
	m := manual.Manual{Settings: settings()}
	for _, g := range groups() {
		for _, cmd := range g.commands {
			m.Commands = append(m.Commands, cmd.describe(g.title))
		}
	}
	return m
}

// describe gives the command as the manual has it.
func (cmd command) describe(group string) manual.Command {
	described := manual.Command{
		Name: cmd.name, Alias: cmd.alias, Group: group, Operands: cmd.operands, Operand: operandValue(cmd.operands),
		Summary: cmd.summary, About: cmd.about, Examples: strings.Split(cmd.example, "\n"),
	}
	for _, flag := range cmd.allFlags() {
		usage := flag.(cli.DocGenerationFlag).GetUsage()
		f := manual.Flag{Name: flag.Names()[0], Short: strings.Join(flag.Names()[1:], ""), Usage: strings.ReplaceAll(usage, "`", "")}
		if parts := strings.Split(usage, "`"); len(parts) > 2 {
			f.Placeholder = parts[1]
		}
		if number, ok := flag.(*cli.IntFlag); ok && number.Value != 0 {
			f.Usage += " (default: " + thousands(number.Value) + ")"
		}
		f.Value = flagValue(f)
		described.Flags = append(described.Flags, f)
	}
	return described
}

func operandValue(operands string) (v manual.Value) {
	switch first, _, _ := strings.Cut(strings.Trim(operands, "[]"), " "); {
	case first == "--":
		v.Source = manual.Programs
	case first == "REF":
		v.Source = manual.Sessions
	case first == "REMOTE":
		v.Source = manual.Remotes
	case first == "COMMAND":
		v.Words = commandNames()
	case strings.Contains(operands, " | "):
		for choice := range strings.SplitSeq(operands, " | ") {
			v.Words = append(v.Words, strings.Fields(choice)[0])
		}
	}
	return v
}

func flagValue(f manual.Flag) manual.Value {
	codes := []string{}
	for _, code := range []objects.Code{
		objects.CommandFailed, objects.CommandKilled, objects.TimedOut, objects.Cancelled, objects.ProviderAuth, objects.ProviderRateLimited,
		objects.ProviderQuota, objects.ProviderContextLength, objects.ProviderUnavailable, objects.ProviderError, objects.AgentLimit,
	} {
		codes = append(codes, string(code))
	}
	return manual.Value{
		Source: map[string]manual.Source{
			"FILE": manual.Files, "REMOTE": manual.Remotes, "REV": manual.Revisions, "A..B": manual.Revisions, "REF": manual.Sessions,
		}[f.Placeholder],
		Words: map[string][]string{
			"status": lowered(statuses()), "verdict": lowered(verdicts()), "kind": lowered(kinds()), "sum-by": lowered(history.Fields()),
			"code": codes, "retry-on": slices.Concat([]string{"transient"}, codes), "since": {"today", "yesterday"},
			"stdin": {"auto", "wait", "none"}, "agent": {"auto", "codex", "claude", "gemini", "none"},
		}[f.Name],
	}
}

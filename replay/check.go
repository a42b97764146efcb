package replay

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// check is the work of running one of a policy's checks on a commit's content.
type check struct {
	policy.Check
	policy    *verify.Policy
	commit    git.Commit
	semantics objects.Semantics
	atHead    bool
}

// ownPersona does the work that no agent does.
const ownPersona = "git-pncc"

func (c *check) treeLock() lock.Mode {
	if c.atHead {
		return lock.Shared
	}
	return 0
}

func (e *Engine) ownAttribution() objects.Attribution {
	a := e.Attribution
	a.Persona.ID = cmp.Or(a.Persona.ID, ownPersona)
	return a
}

func (c *check) identify(_ context.Context, p *pass) error {
	p.head, p.policy = c.commit, c.policy
	return p.ask(objects.Request{Kind: objects.Check, Program: "sh", Semantics: c.semantics, Attribution: p.ownAttribution()})
}

// holds has nothing left to prove: the key is derived from the content.
func (*check) holds(context.Context, *pass, *verify.Session, *Result) error { return nil }

func (c *check) prepare(ctx context.Context, p *pass, s *session) (err error) {
	inPlace := false
	if c.atHead {
		status, err := p.status()
		if err != nil {
			return err
		}
		inPlace = verify.CleanAt(status, c.commit.ID) == nil && !status.Incomplete
	}
	if inPlace {
		p.notice("check %s: running", c.Name)
		err = p.prepareInPlace(s)
	} else {
		p.notice("check %s: running in a temporary checkout of %s", c.Name, c.commit.ID.Short())
		p.releaseTree()
		err = s.isolate(ctx, c.commit.ID, c.Setup, checkEnv(c.Check))
	}
	if err != nil {
		return err
	}
	if err := s.requireTools(ctx, c.Check, s.tree.Top); err != nil {
		return err
	}
	return organ.ResultFileOf(s.id).Create()
}

func checkEnv(c policy.Check) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		env = append(env, name+"="+c.Env[name])
	}
	return env
}

// maxToolOutput bounds what is read of a tool's answer.
const maxToolOutput = 1 << 20

// requireTools refuses to run a check with other tools than its policy names.
func (s *session) requireTools(ctx context.Context, c policy.Check, dir string) error {
	if len(c.Tools) == 0 {
		return nil
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	for _, tool := range c.Tools {
		// Many tools print their version on stderr.
		command, output := organ.Shell("exec 2>&1\n"+tool.Command, dir, s.environ(dir, checkEnv(c)...), null, null), organ.NewCapture(maxToolOutput)
		command.WatchOut, command.Timeout, command.Spare = output, c.Timeout, s.spare()
		end, err := organ.Run(ctx, command)
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		if answer := bytes.TrimSpace(output.Bytes()); end.Failure != nil || !tool.Pattern.Match(answer) {
			return objects.Refuse(objects.ToolMismatch, "check %q needs %q to succeed and to print a match for %s; it exited with %d",
				c.Name, tool.Command, tool.Pattern, end.ExitCode).With(string(answer[:min(len(answer), 1000)])).
				Then("install that version, or change tools in %s", policy.File)
		}
	}
	return nil
}

func (*check) activate(*session) {}

func (c *check) perform(ctx context.Context, s *session) (outcome, error) {
	end, err := s.executeCheck(ctx, c.Check, s.tree.Top)
	return outcome{End: end}, err
}

func (s *session) executeCheck(ctx context.Context, c policy.Check, dir string) (organ.End, error) {
	command := organ.Shell(c.Run, dir, checkEnv(c), s.Stdout, s.Stderr)
	command.Timeout = c.Timeout
	return s.execute(ctx, command, func(end organ.End) organ.End { return end })
}

func (c *check) settle(_ context.Context, s *session, status git.Status) (git.Commit, error) {
	return s.cleanAt(status, c.commit.ID)
}

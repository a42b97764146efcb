package session

import (
	"cmp"
	"context"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/process"
)

// Start runs a command as part of the session. A run's command gets its Env on top of our
// own variables. That of any other kind of session is a check's, and gets only its Env.
func (s *Session) Start(ctx context.Context, c process.Command) (process.End, error) {
	var inherited []string
	if s.Journal.Request.Kind.Commits() {
		inherited = git.Environ()
	}
	c.Env = process.Environ(inherited, slices.Concat(c.Env, lease.Variables(s.ID))...)
	c.Spare = s.Workspace.PIDs()
	if s.Spare != nil {
		c.Spare = append(c.Spare, s.Spare()...)
	}
	return process.Run(ctx, c)
}

// CreateResultFile makes the file in which the session's command may name its
// failure and its usage. It must come before Execute.
func (s *Session) CreateResultFile() error { return process.ResultFileOf(s.ID).Create() }

// Execute runs the session's own command. What the command writes to its result
// file outranks what interpret makes of its end.
func (s *Session) Execute(
	ctx context.Context, c process.Command, interpret func(process.End) Outcome,
) (Outcome, error) {
	result := process.ResultFileOf(s.ID)
	c.Env = append(c.Env, "PNCC_RESULT="+string(result))
	endLog := s.startLog(&c)
	end, err := s.startAndOpen(ctx, c)
	endLog()
	if err != nil {
		return Outcome{End: end}, err
	}
	written, err := result.Read()
	if err != nil {
		s.Host.Notice.Warnf("%v", err)
	}
	outcome := interpret(end)
	outcome.End = outcome.End.Named(written.Failure)
	outcome.SaysIdle = written.Idle
	if written.Usage != nil {
		outcome.Usage = written.Usage.OrNil()
	}
	return outcome, nil
}

// startAndOpen is Start that stores the opening of a session which is not open yet, if the
// command lasts. Others can then see the session. If that fails, it stops the command.
func (s *Session) startAndOpen(ctx context.Context, c process.Command) (process.End, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var unopened error
	if s.Journal.Saved == nil {
		c.Lasting = func() {
			if unopened = s.Journal.SaveMeanwhile(); unopened != nil {
				stop()
			}
		}
	}
	end, err := s.Start(ctx, c)
	return end, cmp.Or(err, unopened)
}

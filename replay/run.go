package replay

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/term"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/objects"
)

// A Run asks for a command to be run once.
type Run struct {
	// Args, and all up to the blank line, make the request what it is.
	Args   []string
	ID     string
	Inputs []string // files
	Env    []string // names of variables
	After  []string // REFs
	Stdin  organ.StdinMode

	Attempts
	Title, Message                   string
	Agent                            agent.Name
	Timeout                          time.Duration
	KeepOutput, RecordArgs, Rollback bool
	AllowDescendant, Restore         bool
	// Isolate works in a temporary tree, which Setup prepares. The checkpoint
	// lands on the new Branch, or else on the current one.
	Isolate       bool
	Setup, Branch string
	// Share and ClaimOwner matter only with a remote.
	Share      bool
	ClaimOwner string
}

// run is the work of a Run.
type run struct {
	Run
	template objects.Request
	stdin    *os.File
	// inputs notices a change to an input file while the request waits.
	inputs []inputFile
	// dir and path are where the command runs, and its program.
	dir, path string
}

// Run gives the result of a command: its receipt's if it has run, or else its own.
func (e *Engine) Run(ctx context.Context, request Run) (Result, error) {
	if err := e.repo().NeedWorktree(); err != nil {
		return Result{}, err
	}
	r := &run{Run: request}
	v := &invocation{Engine: e, work: r, attempts: r.Attempts}
	if e.Remote != nil {
		v.arbiter = &arbiter{engine: e, owner: r.ClaimOwner, share: r.Share}
	}
	if holder := e.enclosingIn(e.repo()); holder != "" && r.Branch == "" {
		return Result{}, nested(holder, "this work tree")
	}
	if err := r.describe(ctx, e); err != nil {
		return Result{}, err
	}
	if r.stdin != os.Stdin {
		defer r.stdin.Close()
	}
	return v.carryOut(ctx)
}

func (r *run) treeLock() lock.Mode {
	if r.Isolate {
		return 0
	}
	return lock.Exclusive
}

func (r *run) identify(_ context.Context, p *pass) error {
	if err := p.readHead(); err != nil {
		return err
	}
	p.args = r.Args
	return p.ask(r.template)
}

func (r *run) prepare(ctx context.Context, p *pass, s *session) (err error) {
	s.site.Message = r.Message
	if r.Isolate {
		err = r.prepareIsolated(ctx, p, s)
	} else {
		err = p.prepareInPlace(s)
	}
	if err != nil {
		return err
	}
	r.dir = filepath.Join(s.tree.Top, p.repo().Prefix)
	if err := os.MkdirAll(r.dir, 0o777); err != nil { // Git checks out no empty directory
		return err
	}
	if r.path, err = organ.Find(r.Args[0], r.dir); err != nil {
		return err
	}
	if err := organ.ResultFileOf(s.id).Create(); err != nil {
		return err
	}
	return r.checkInputs()
}

func (*run) activate(*session) {}

func (r *run) perform(ctx context.Context, s *session) (outcome, error) {
	var args []string
	if r.RecordArgs {
		args = r.Args
		if err := s.Store.Keep(s.id, args, nil); err != nil {
			return outcome{}, err
		}
	}
	command := organ.Command{Path: r.path, Args: r.Args, Dir: r.dir, Stdin: r.stdin, Stdout: s.Stdout, Stderr: s.Stderr, Timeout: r.Timeout}
	watcher := agent.Watch(cmp.Or(r.Agent, agent.Auto), r.Args, term.IsTerminal(int(s.Stdout.Fd())))
	if watcher != nil {
		command.WatchOut, command.WatchErr = watcher.Stdout(), watcher.Stderr()
	}
	var capture *organ.Capture
	if r.KeepOutput {
		capture = organ.NewCapture(objects.MaxOutput)
		command.WatchOut = io.MultiWriter(capture, cmp.Or(command.WatchOut, io.Discard))
	}
	var o outcome
	var err error
	o.End, err = s.execute(ctx, command, func(end organ.End) organ.End {
		if watcher == nil {
			return end
		}
		report := watcher.Report(end.ExitCode)
		o.usage = report.Usage
		return end.Named(report.Failure)
	})
	if err == nil && capture != nil && o.Failure == nil {
		o.output = s.keepOutput(args, capture.Bytes(), o.OutputCut)
	}
	return o, err
}

// execute runs a session's command. What the command writes to its result file
// outranks what interpret makes of its end.
func (s *session) execute(ctx context.Context, c organ.Command, interpret func(organ.End) organ.End) (organ.End, error) {
	result := organ.ResultFileOf(s.id)
	c.Env, c.Spare = s.environ(c.Dir, append(c.Env, "PNCC_RESULT="+string(result))...), s.spare()
	end, err := organ.Run(ctx, c)
	if err != nil {
		return end, err
	}
	named, err := result.Read()
	if err != nil {
		s.notice("warning: what the command wrote to $PNCC_RESULT is ignored: %v", err)
	}
	return interpret(end).Named(named), nil
}

// keepOutput stores a success's output and returns its digest. The session
// closes whether or not that works, and a part is never kept for the whole.
func (s *session) keepOutput(args []string, output []byte, cut bool) objects.Digest {
	switch {
	case output == nil:
		s.notice("warning: the output is not kept: it is over the limit of 16 MiB (%s)", objects.LimitExceeded)
	case cut:
		s.notice("warning: the output is not kept: stdout was closed before its end")
	default:
		err := s.Store.Keep(s.id, args, output)
		if err == nil {
			digest, _ := objects.SumStream(objects.LabelOutput, bytes.NewReader(output))
			return digest
		}
		s.warn("the output is not kept", err)
	}
	return ""
}

func (r *run) settle(ctx context.Context, s *session, status git.Status) (git.Commit, error) {
	if result, _ := s.saved.Journal.Outcome(); result == objects.Succeeded {
		return s.checkpoint(ctx, status, false)
	}
	if (r.Rollback || r.Isolate) && s.changed(status) {
		salvage, err := s.rollBack(s.id, s.tree, status, git.Place{Head: s.request.StartHead, Branch: s.site.Branch})
		if err != nil {
			return git.Commit{}, err
		}
		s.add(objects.RolledBack, objects.EventData{Commit: salvage})
		if status, err = s.tree.Status(); err != nil {
			return git.Commit{}, err
		}
	}
	return s.cleanAt(status, s.request.StartHead)
}

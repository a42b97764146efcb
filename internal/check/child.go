package check

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/crew"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// ChildCommand is the command of git-pncc that runs one check for its parent. Its
// operand is an order, and it prints a Reply. Both are private to one build.
const ChildCommand = "check--child"

// An order is all that a child needs to run one check as its parent would.
type order struct {
	Check          string
	Commit, Policy objects.ID
	Signers        objects.ID
	Uncommitted    bool
	Again, Job     bool
	Attempts       attempt.Attempts
	By             objects.Attribution
	Signer         *trust.Signer
	NeverWait      bool
	WaitNanos      int64
	Request        string
	SnapshotDir    string
}

// A Reply is how the check of a child ended.
type Reply struct {
	Result  session.Result
	Refusal *objects.Refusal
	// Signal is set if one stopped the child before it had a result.
	Signal syscall.Signal
}

// runInChild gives a job its result by way of a child process.
func (s *schedule) runInChild(ctx context.Context, j *job) {
	j.result.Started = time.Now()
	reply, err := s.ask(ctx, j)
	j.result.Took = time.Since(j.result.Started)
	j.result.Result = reply.Result
	switch {
	case err != nil:
		j.result.Err = err
	case reply.Signal != 0 && ctx.Err() != nil:
		j.result.Err = context.Cause(ctx)
	case reply.Signal != 0:
		j.result.Err = process.Signal{Signal: reply.Signal}
	case reply.Refusal != nil:
		j.result.Err = reply.Refusal
	case reply.Result.Status == "":
		j.result.Err = objects.Refuse(objects.SessionInterrupted, "the process that ran the check gave no result").
			Then("repeat the command with --jobs 1")
	}
}

func (s *schedule) ask(ctx context.Context, j *job) (Reply, error) {
	wait := s.host.Waiter.Wait
	encoded, err := json.Marshal(order{
		Check: j.check.Name, Commit: s.request.Commit.ID, Policy: s.request.Policy.Commit, Uncommitted: s.request.Uncommitted,
		Signers: s.request.Policy.SignersCommit, Again: s.request.Again[j.check.Key()], Job: s.request.Job,
		Attempts: s.request.Attempts, By: s.by, Signer: s.host.Author.Signer, NeverWait: wait.Never, WaitNanos: int64(wait.Timeout),
		Request: s.request.id, SnapshotDir: s.host.Store.Repo.SnapshotDir(),
	}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return Reply{}, err
	}
	if j.output, err = process.TempFile(); err != nil {
		return Reply{}, err
	}
	return crew.Run[Reply](ctx, crew.Child{
		Name: "check " + j.check.Name, Notice: s.host.Notice,
		Program: s.crew.Program, Args: []string{ChildCommand, string(encoded)}, Output: j.output,
	})
}

// Child carries out the order of a parent. The host lends its store, its output and its notices.
func Child(ctx context.Context, host session.Host, encoded string) (reply Reply) {
	var err error
	reply.Result, err = carryOut(ctx, host, encoded)
	if signal, ok := errors.AsType[process.Signal](err); ok {
		reply.Signal = signal.Signal
	} else {
		reply.Refusal = objects.AsRefusal(err)
	}
	return reply
}

func carryOut(ctx context.Context, host session.Host, encoded string) (session.Result, error) {
	var o order
	if err := json.Unmarshal([]byte(encoded), &o); err != nil {
		return session.Result{}, objects.Refuse(objects.BadUsage, "%s is for git pncc's own use: %w", ChildCommand, err).Then("git pncc check")
	}
	repo := host.Store.Repo
	repo.ShareSnapshots(o.SnapshotDir)
	host.Author = journal.Author{Human: o.By.Human, Signer: o.Signer}
	host.Waiter = lease.Waiter{Registry: lease.In(repo), Wait: lease.Wait{Never: o.NeverWait, Timeout: time.Duration(o.WaitNanos)}}
	request := Request{Attempts: o.Attempts, Uncommitted: o.Uncommitted, Job: o.Job, id: o.Request}
	var err error
	if request.Policy, err = verify.ReloadPolicy(repo, o.Policy, o.Signers); err != nil {
		return session.Result{}, err
	}
	if request.Commit, err = repo.Resolve(string(o.Commit)); err != nil {
		return session.Result{}, err
	}
	checks, err := request.Policy.Plan(repo, request.Commit).Checks(o.Check)
	if err != nil {
		return session.Result{}, err
	}
	request.Again = map[objects.Key]bool{checks[0].Key(): o.Again}
	w, err := newWork(host, o.By, request, checks[0])
	if err != nil {
		return session.Result{}, err
	}
	return w.do(ctx, host, request.attemptsFor(checks[0]))
}

package check

import (
	"context"
	"errors"
	"io"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/internal/git"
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

// ChildCommand is the command of git-pncc that runs checks for its parent, one after another. Its
// operand is a brief, and it prints a Reply for each order on its stdin. All are private to one build.
const ChildCommand = "check--child"

// A brief is all that a child needs to run a request's checks as its parent would.
type brief struct {
	Commit, Policy   objects.ID
	Signers          objects.ID
	Uncommitted, Job bool
	Attempts         attempt.Attempts
	By               objects.Attribution
	Signer           *trust.Signer
	NeverWait        bool
	WaitNanos        int64
	Request          string
	SnapshotDir      string
}

// An order asks a child for one check.
type order struct {
	Check string
	Again bool
}

// A worker is a child. It plans all members once, however many of them it runs.
type worker = crew.Worker[order, Reply]

// A Reply is how the check of a child ended.
type Reply struct {
	Result  session.Result
	Refusal *objects.Refusal
	// Signal is set if one stopped the child before it had a result.
	Signal syscall.Signal
	// Stopped is set if the child has had a signal, and so would cancel any further check.
	Stopped bool
}

// runInChild gives a job its result by way of its worker, which it starts if it has none.
func (s *schedule) runInChild(ctx context.Context, j *job) {
	j.result.Started = time.Now()
	reply, err := s.ask(ctx, j)
	j.result.Took = time.Since(j.result.Started)
	j.result.Result = reply.Result
	j.freesWorker = err == nil && !reply.Stopped && reply.Refusal == nil // A refusal may leave a session open.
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

func (s *schedule) ask(ctx context.Context, j *job) (reply Reply, err error) {
	if j.worker == nil {
		if j.worker, err = s.startWorker(ctx); err != nil {
			return reply, err
		}
	}
	return j.worker.Ask(ctx, "check "+j.check.Name, order{Check: j.check.Name, Again: s.request.Again[j.check.Key()]})
}

func (s *schedule) startWorker(ctx context.Context) (*worker, error) {
	wait := s.host.Waiter.Wait
	encoded, err := json.Marshal(brief{
		Commit: s.request.Commit.ID, Policy: s.request.Policy.Commit, Signers: s.request.Policy.SignersCommit,
		Uncommitted: s.request.Uncommitted, Job: s.request.Job, Attempts: s.request.Attempts,
		By: s.by, Signer: s.host.Author.Signer, NeverWait: wait.Never, WaitNanos: int64(wait.Timeout),
		Request: s.request.id, SnapshotDir: s.host.Store.Repo.SnapshotDir(),
	}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return crew.StartWorker[order, Reply](ctx, crew.Child{
		Notice: s.host.Notice, Program: s.crew.Program, Args: []string{ChildCommand, string(encoded)},
	})
}

// Child carries out the orders of a parent. The host lends its store, its output and its notices.
func Child(ctx context.Context, host session.Host, encoded string, orders io.Reader, answer func(Reply) error) error {
	var b brief
	if err := json.Unmarshal([]byte(encoded), &b, jsontext.AllowInvalidUTF8(true)); err != nil {
		return objects.Refuse(objects.BadUsage, "%s is for git pncc's own use: %w", ChildCommand, err).
			Then("git pncc check")
	}
	repo := host.Store.Repo
	repo.ShareSnapshots(b.SnapshotDir)
	host.Author = journal.Author{Human: b.By.Human, Signer: b.Signer}
	wait := lease.Wait{Never: b.NeverWait, Timeout: time.Duration(b.WaitNanos)}
	host.Waiter = lease.Waiter{Registry: lease.In(repo), Wait: wait}
	request, unread := b.request(repo)
	defer request.askAhead()()
	return crew.Serve(orders, func(o order) error {
		if unread != nil {
			return answer(replyOf(ctx, session.Result{}, unread))
		}
		result, err := o.carryOut(ctx, host, b.By, request)
		return answer(replyOf(ctx, result, err))
	})
}

func (b brief) request(repo *git.Repo) (request Request, err error) {
	request = Request{Attempts: b.Attempts, Uncommitted: b.Uncommitted, Job: b.Job}
	request.begin(repo, b.Request)
	if request.Policy, err = verify.ReloadPolicy(repo, b.Policy, b.Signers); err != nil {
		return request, err
	}
	request.Commit, err = repo.Resolve(string(b.Commit))
	return request, err
}

func (o order) carryOut(
	ctx context.Context, host session.Host, by objects.Attribution, request Request,
) (session.Result, error) {
	checks, err := request.Policy.Plan(host.Store.Repo, request.Commit).Checks(o.Check)
	if err != nil {
		return session.Result{}, err
	}
	request.Again = map[objects.Key]bool{checks[0].Key(): o.Again}
	w, err := newWork(host, by, request, checks[0])
	if err != nil {
		return session.Result{}, err
	}
	return w.do(ctx, host, request.attemptsFor(checks[0]))
}

func replyOf(ctx context.Context, result session.Result, err error) Reply {
	reply := Reply{Result: result, Stopped: ctx.Err() != nil}
	if signal, ok := errors.AsType[process.Signal](err); ok {
		reply.Signal = signal.Signal
	} else {
		reply.Refusal = objects.AsRefusal(err)
	}
	return reply
}

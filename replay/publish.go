package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Publish asks for HEAD to be put on a remote's branch and proven from there.
type Publish struct {
	Remote *exchange.Remote
	// Branch is the remote's branch. It defaults to the current one's name.
	Branch string
	Title  string
	Attempts
}

// publish is the work of a Publish.
type publish struct {
	Publish
	ref    string
	commit git.Commit
	// base is the remote's trusted commit as the session first saw it.
	base objects.ID
	// lap is when the stage under way began.
	lap time.Time
	// fetched is set once the remote has been asked for this request's receipts.
	fetched bool
	// fresh is set if this call queued the publication, and did not take it up.
	fresh bool
}

// Publish gives the result of a publication: its receipt's, or else that of
// carrying it out from the stage that it has reached.
func (e *Engine) Publish(ctx context.Context, request Publish) (Result, error) {
	if err := errors.Join(e.repo().NeedWorktree(), objects.CheckField("--title", request.Title)); err != nil {
		return Result{}, err
	}
	name := strings.TrimPrefix(request.Branch, "refs/heads/")
	w := &publish{Publish: request, ref: "refs/heads/" + name, lap: time.Now()}
	var err error
	if request.Branch == "" {
		if w.ref, err = e.repo().Branch(); w.ref == "" {
			return Result{}, cmp.Or[error](err, objects.Refuse(objects.BadUsage, "HEAD is detached, so there is no branch to publish to").
				Then("git pncc publish --branch NAME"))
		}
	} else if strings.HasPrefix(name, "refs/") || !e.repo().ValidBranch(name) {
		return Result{}, objects.Refuse(objects.BadUsage, "%q cannot be the name of a branch", request.Branch).Then("give --branch another name")
	}
	result, err := (&invocation{Engine: e, work: w, attempts: w.Attempts}).carryOut(ctx)
	if err == nil && result.Status == objects.Succeeded {
		if !result.Replayed {
			e.dropOvertaken(result.Receipt, w)
		}
		if err := w.Remote.PushShards(ctx, result.Session.Shard()); err != nil {
			e.warn("the receipt is safe here but not pushed; the next publish or git pncc sync sends it", err)
		}
	}
	return result, err
}

func (*publish) treeLock() lock.Mode { return lock.Shared }

func (w *publish) identify(ctx context.Context, p *pass) error {
	if err := p.readHead(); err != nil {
		return err
	}
	w.commit = p.head
	err := p.ask(objects.Request{
		Kind: objects.Publish, Program: "git", Title: w.Title, Attribution: p.ownAttribution(),
		Semantics: objects.Semantics{Remote: text.Name(w.Remote.URL), Ref: text.Name(w.ref), Commit: p.head.ID},
	})
	if err == nil && !w.fetched {
		// Another clone may have published this very commit. A remote that is away
		// is met again later, when there is a session to queue.
		w.fetched, _ = true, w.Remote.FetchShards(ctx, p.request.Key.Shard())
	}
	return err
}

// onRemote asks the remote about the branch, and whether it contains the commit.
func (w *publish) onRemote(ctx context.Context, repo *git.Repo) (branch exchange.Branch, contained bool, err error) {
	if branch, err = w.Remote.Branch(ctx, w.ref); err == nil && branch.Tip != "" {
		contained, err = repo.IsAncestor(w.commit.ID, branch.Tip)
	}
	return branch, contained, err
}

func (w *publish) holds(ctx context.Context, p *pass, s *verify.Session, _ *Result) error {
	if _, err := p.recordedHead(s); err != nil {
		return err
	}
	_, contained, err := w.onRemote(ctx, p.repo())
	if err == nil && !contained {
		return objects.Refuse(objects.RemoteMoved, "%s no longer contains %s, which session %s published", w.target(), w.commit.ID.Short(), s.ID).
			Then("%s --force publishes it anew; it never forces the push", w.command())
	}
	return err
}

func (w *publish) target() string {
	return strings.TrimPrefix(w.ref, "refs/heads/") + " on " + w.Remote.Name
}

// command is what a user types to ask for this publication.
func (w *publish) command() string {
	command := "git pncc publish " + text.Shell(w.Remote.Name)
	if w.Branch != "" {
		command += " --branch " + text.Shell(w.Branch)
	}
	return command
}

func (*publish) prepare(_ context.Context, p *pass, s *session) error { return p.prepareInPlace(s) }

func (w *publish) activate(s *session) {
	w.fresh = true
	s.add(objects.Queued, objects.EventData{Queue: objects.NewQueueID(time.Now()), Tree: w.commit.Tree})
}

// perform carries the publication on from its last stage. Whatever holds it up
// leaves it queued; only the readback can make it fail.
func (w *publish) perform(ctx context.Context, s *session) (outcome, error) {
	queue := s.saved.Publication()
	w.base = s.saved.Journal.Find(objects.PublicationDelayed).Data.Base
	if w.fresh {
		w.show(s, objects.Queued, "%s, %s to %s", queue.ID, w.commit.ID.Short(), w.target())
	} else {
		s.notice("resuming %s from %s: %s to %s", queue.ID, queue.State, w.commit.ID.Short(), w.target())
	}
	var err error
	if !s.saved.Journal.Has(objects.Published) {
		err = w.gateAndPush(ctx, s)
	}
	var fault *objects.Refusal
	if err == nil {
		fault, err = w.readBack(ctx, s)
	}
	if err != nil {
		return outcome{}, w.delay(s, err)
	}
	if fault != nil {
		s.notice("the readback failed: %s", fault.Cause)
		s.detail(fault)
		if fault.Next == "" {
			s.notice("the commit stays on the remote; publish a fix, or repeat the readback with %s --retry", w.command())
		} else {
			s.notice("the commit stays on the remote; %s; then repeat the readback with %s --retry", fault.Next, w.command())
		}
		return outcome{End: organ.End{ExitCode: 1, Failure: &objects.Failure{Code: objects.ReadbackFailed}}}, nil
	}
	s.add(objects.PublishedVerified, objects.EventData{})
	if checks := s.saved.Journal.Find(objects.GatePassed).Data.Gate.Checks(); len(checks) > 0 {
		w.show(s, objects.PublishedVerified, "a fresh clone verifies, and passes %s", strings.Join(checks, ", "))
	} else {
		w.show(s, objects.PublishedVerified, "a fresh clone verifies; no checks were required")
	}
	return outcome{}, nil
}

func (w *publish) show(s *session, stage objects.EventType, format string, args ...any) {
	s.notice("%s in %v: %s", stage, time.Since(w.lap).Round(time.Millisecond), fmt.Sprintf(format, args...))
	w.lap = time.Now()
}

// delay journals what held a publication up, unless that is no news.
func (w *publish) delay(s *session, cause error) error {
	if _, stopped := errors.AsType[organ.Signal](cause); stopped {
		return cause
	}
	refusal := objects.AsRefusal(cause)
	delayed := objects.EventData{Base: w.base, Code: refusal.Code}
	if s.pending = nil; s.saved.Journal.Last().Data != delayed && s.hasRoom(0) {
		s.add(objects.PublicationDelayed, delayed)
		_ = s.save() // the cause matters more than the failure to note it
	}
	queued := fmt.Sprintf("%s stays queued for the next %s", s.saved.Publication().ID, w.command())
	return refusal.Then("%s", strings.TrimPrefix(refusal.Next+"; "+queued, "; "))
}

func (w *publish) settle(context.Context, *session, git.Status) (git.Commit, error) {
	return w.commit, nil
}

// dropOvertaken abandons the queued publications to the same branch that can no
// longer move it forward: their commits are now part of it, or were amended or
// rebased into the one just published.
func (e *Engine) dropOvertaken(receipt *objects.Receipt, w *publish) {
	tips, err := e.Store.Tips()
	if err != nil {
		return
	}
	for _, stored := range e.Store.OpenSessions(tips, func(id objects.SessionID) bool { return !e.live(id) }) {
		s := verify.Prove(stored)
		if s.Verdict() != verify.Queued || s.Request.Key == receipt.Key ||
			s.Request.Semantics.Ref != text.Name(w.ref) || s.Request.Semantics.Remote != text.Name(w.Remote.URL) {
			continue
		}
		l := &lease{engine: e}
		if ahead, err := e.repo().IsAncestor(w.commit.ID, s.Request.StartHead); err == nil && !ahead && l.lockKey(s.ID.Prefix()) == nil {
			_ = e.giveUp(s, s.Request.Key, "overtaken by "+string(receipt.Publication.ID)) // otherwise it just stays queued
		}
		l.release()
	}
	e.sweep()
}

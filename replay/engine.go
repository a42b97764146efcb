// Package replay is the lifecycle of a request: lease, run once, checkpoint,
// close, replay and recover. A run, a check and a publication are three
// descriptions of work for that one lifecycle.
//
// Of the top-level packages it imports objects, refs and verify.
package replay

import (
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/trust"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// An Engine carries out requests in one repository.
type Engine struct {
	Store *refs.Store
	// Attribution goes into new sessions, and its human into marks. A run fills
	// in a missing persona with its program's name.
	Attribution objects.Attribution
	// Signer, if set, signs receipts and marks.
	Signer *trust.Signer
	// Remote, if set, arbitrates runs among machines and is told of marks.
	Remote *exchange.Remote
	Wait   Wait
	// Stdout and Stderr are given to commands.
	Stdout, Stderr *os.File
	// Notice is told, a line at a time, what the user should know meanwhile.
	Notice func(string)
}

// Wait says how long to wait for a lease or a claim that another holds.
type Wait struct {
	Never bool
	// Timeout is zero for no limit.
	Timeout time.Duration
}

// A Result is how a request ended. It may come with a refusal, such as
// HEAD_MOVED, so that the caller still learns what happened.
type Result struct {
	Session  objects.SessionID
	Status   objects.Status
	ExitCode int
	Error    *objects.Failure
	Replayed bool

	// Receipt is nil for a failure whose closure is unproven; Unproven says why.
	Receipt   *objects.Receipt
	ReceiptID objects.ID
	Unproven  *objects.Refusal
	// Output is the kept output of a replay, and nil if there is none.
	Output []byte
}

func resultOf(s *verify.Session, replayed bool) Result {
	r := s.Receipt
	return Result{
		Session: s.ID, Status: r.Status, ExitCode: r.ExitCode, Error: r.Error, Replayed: replayed,
		Receipt: r, ReceiptID: s.Stored.Receipt.ID,
	}
}

// Reader returns a reader of the store that knows which sessions are running.
func (e *Engine) Reader(policy *verify.Policy) verify.Reader {
	return verify.Reader{Store: e.Store, Policy: policy, Live: e.live}
}

// HeadPolicy reads the policy that HEAD holds, if there is a HEAD.
func (e *Engine) HeadPolicy() (*verify.Policy, error) {
	if head, unborn := e.repo().Head(); unborn == nil {
		return verify.LoadPolicy(e.repo(), head)
	}
	return verify.NoPolicy(), nil
}

func (e *Engine) repo() *git.Repo { return e.Store.Repo }

func (e *Engine) notice(format string, args ...any) {
	if e.Notice != nil {
		e.Notice(fmt.Sprintf(format, args...))
	}
}

// warn reports a refusal that does not change the result.
func (e *Engine) warn(what string, err error) {
	r := objects.AsRefusal(err)
	e.notice("warning: %s: %s: %s", what, r.Code, r.Cause)
	e.detail(r)
}

func (e *Engine) detail(r *objects.Refusal) {
	for line := range strings.Lines(r.Detail) {
		e.notice("  %s", strings.TrimRight(line, "\r\n"))
	}
}

func (e *Engine) human() (objects.Identity, error) {
	if e.Attribution.Human.ID == "" {
		return objects.Identity{}, objects.Refuse(objects.IdentityMissing, "no human answers for this, because Git has no user.email").
			Then("git config user.email ADDRESS, or add --human 'Name <address>'")
	}
	return e.Attribution.Human, nil
}

func now() objects.Time { return objects.At(time.Now()) }

// Package attempt is the lifecycle of a request. It looks the request's key up,
// decides between replaying and running, claims the request on a remote, and
// takes one session from its opening to its receipt.
//
// It knows no kind of request. Each of those implements Work.
package attempt

import (
	"context"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// Work describes one request to the lifecycle. Its methods are listed in the
// order of their calls. After Identify comes either Replay or all the rest.
type Work interface {
	// TreeLock says how the user's work tree is locked, or 0 if it is not used.
	TreeLock() lock.Mode
	// Identify says what is asked. It is called again after each wait.
	Identify(ctx context.Context) (Ask, error)
	// Replay proves that a receipt still answers the request in the present Git
	// state. It returns the output that was kept, if any.
	Replay(ctx context.Context, tree *workspace.UserTree, s *verify.Session) (output []byte, err error)

	// Prepare does all that may still refuse without leaving a trace.
	Prepare(ctx context.Context, tree *workspace.UserTree, s *session.Session) error
	// Activate adds any events that must be durable together with the opening.
	Activate(j *journal.Journal)
	// Perform does the work. An error means that it has no outcome.
	Perform(ctx context.Context, s *session.Session) (session.Outcome, error)
	// Observe reads the state that the work has left. It must change nothing,
	// because the outcome is made durable at the same time.
	Observe(w *workspace.Workspace) error
	// Settle brings the tree to the state that the session closes in.
	Settle(ctx context.Context, s *session.Session) (git.Commit, error)
	// Advice says what to do if the session could not close. With none, the
	// user is told how to finish or give up the session.
	Advice() string
}

// An Ask is a request, together with the Git state that it is made in.
type Ask struct {
	// Request has no session and no attempt yet.
	Request objects.Request
	Head    git.Commit
	// Policy says whose records count.
	Policy *verify.Policy
	// Args are a command's arguments, for showing how two requests differ.
	Args []string
	// Uncommitted is set if Head is a snapshot that no one else will ever have.
	Uncommitted bool
	// Drafts is nil if every receipt enters the ledger.
	Drafts DraftRule
}

// A DraftRule says which receipts of a request enter the ledger. The others stay drafts.
type DraftRule interface {
	// Enters reports whether a closed session belongs in the ledger. overPass is set
	// if it takes the place of a pass that is there.
	Enters(s *verify.Session, overPass bool) bool
	// WouldEnterNow reports whether a draft that does not belong there would, if
	// the work were done again.
	WouldEnterNow(draft *verify.Session) bool
}

// NewAsk completes a request that starts at head with its fingerprint and key.
func NewAsk(request objects.Request, head git.Commit, policy *verify.Policy) (Ask, error) {
	fingerprint, err := request.Semantics.Fingerprint(request.Kind)
	if err != nil {
		return Ask{}, err
	}
	request.SetSchema()
	request.StartHead = head.ID
	request.Fingerprint = fingerprint
	request.Key = objects.DeriveKey(request.Kind, request.ID, fingerprint, head.ID)
	return Ask{Request: request, Head: head, Policy: policy}, nil
}

// AskAtHead is NewAsk at HEAD, under the policy that HEAD holds.
func AskAtHead(repo *git.Repo, request objects.Request) (Ask, error) {
	head, err := repo.Head()
	if err != nil {
		return Ask{}, err
	}
	policy, err := verify.LoadPolicy(repo, head)
	if err != nil {
		return Ask{}, err
	}
	return NewAsk(request, head, policy)
}

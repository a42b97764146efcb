package replay

import (
	"context"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/land/publish"
	"example.com/git-pncc/internal/run"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Run asks for a command to be run once. Its promised fields are:
//
//	Args         []string       the program and its arguments
//	ID           string         names the request; without one, its content and HEAD do
//	Inputs, Env  []string       files and variables whose content is part of the request
//	Stdin                       StdinNone; by default the process's input is read
//	Title        string         describes the request
//	Message      string         the checkpoint's commit message
//	Timeout      time.Duration  ends the command; zero is no limit
//	Retry        bool           asks for a new attempt after anything but a success
//	Force        bool           asks for one after a success too
type Run = run.Request

// StdinNone gives a [Run]'s command no input, and leaves that of the process alone.
const StdinNone = process.StdinNone

// A Result is how a request ended. It may come together with an error. Its
// promised fields are:
//
//	Session   objects.SessionID
//	Status    objects.Status
//	ExitCode  int
//	Error     *objects.Failure  why it failed, if it did
//	Replayed  bool              nothing was started
//	Receipt   *objects.Receipt  nil if the session could not be closed
type Result = session.Result

// Run gives the result of a command: that of its receipt if it has run, or else its own.
func (e *Engine) Run(ctx context.Context, request Run) (Result, error) {
	return run.Do(ctx, e.Host(), e.Remote, e.Attribution, request)
}

// Checks asks for some of a policy's checks to be run once on a commit's
// content. Its promised fields are:
//
//	Policy        *verify.Policy  from verify.LoadPolicy
//	Checks                        some or all of Policy.Rules.Checks
//	Commit        refs.Commit
//	Retry, Force  bool            as in a Run
type Checks = check.Request

// A CheckResult is how one check ended. It has the fields of a [Result], and:
//
//	Name  string
//	Err   error   why it was refused, if it was
type CheckResult = check.Result

// Checks gives each check's result: that of its receipt for the content, or else
// its own. A failure does not stop the other checks, but the end of ctx does.
func (e *Engine) Checks(ctx context.Context, request Checks) []CheckResult {
	return check.All(ctx, e.Host(), e.ownAttribution(), e.Crew, request)
}

// A Publish asks for HEAD to be put on a remote's branch, and proven from there.
// Its promised fields are:
//
//	Remote                from Engine.OpenRemote
//	Branch        string  the remote's branch; by default, the current one's name
//	Title         string
//	Retry, Force  bool    as in a Run
type Publish = publish.Request

// Publish gives the result of a publication: that of its receipt, or else that
// of carrying it on from the stage that it has reached.
func (e *Engine) Publish(ctx context.Context, request Publish) (Result, error) {
	return publish.Do(ctx, e.Host(), e.gate, e.ownAttribution(), request)
}

// gate runs or replays the checks that a policy requires of a change, and then
// judges the change.
func (e *Engine) gate(
	ctx context.Context, policy *verify.Policy, change verify.Change,
) (verify.Report, *objects.Gate, error) {
	terms, err := policy.Terms(e.Store.Repo, change)
	if err != nil {
		return verify.Report{}, nil, err
	}
	machine := supply.Machine{Store: e.Store, Signer: e.Signer, Checks: e.Checks}
	outcome, err := machine.Supply(ctx, terms, supply.Options{NeedKey: true})
	return outcome.Report(), outcome.Record, err
}

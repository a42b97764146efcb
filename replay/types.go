package replay

import (
	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/land/publish"
	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/internal/run"
	"example.com/git-pncc/internal/run/batch"
	"example.com/git-pncc/internal/run/repair"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/team/exchange"
)

// The requests. The fields of each are described where it is defined.
type (
	// A Run asks for a command to be run once.
	Run = run.Request
	// Checks asks for some of a policy's checks to be run once on a commit's content.
	Checks = check.Request
	// A Batch asks for a command to be run once for each task.
	Batch = batch.Request
	// A BatchName is the first part of the id and the branch of each task.
	BatchName = batch.Name
	// A Budget limits what the runs of a batch may add up to.
	Budget = batch.Budget
	// A Task is what a batch's command gets on its standard input.
	Task = batch.Task
	// A Publish asks for HEAD to be put on a remote's branch and proven from there.
	Publish = publish.Request
	// An Abandon asks for a session that has no receipt to be given up.
	Abandon = repair.Abandonment
	// An Approval asks for a change to the policy to be allowed, or a check to be waived.
	Approval = repair.Approval
	// Attempts says when a request that has had its turn gets another.
	Attempts = attempt.Attempts
)

// The results.
type (
	// A Result is how a request ended. It may come together with a refusal.
	Result = session.Result
	// A CheckResult is how one check ended, or why it was refused.
	CheckResult = check.Result
	// A TaskResult is where one task of a batch stands.
	TaskResult = batch.Result
	// A TaskState says whether a task is done, and if not, how far it got.
	TaskState = batch.State
	// A TaskCheck is how one check of a task's commit has ended.
	TaskCheck = batch.Check
	// A TaskSession is what "git pncc log" says of one attempt at a task.
	TaskSession = history.Row
	// A Recovery is what [Engine.Recover] did, and what it could not do.
	Recovery = repair.Recovery
	// Forgotten lists the refs that [Engine.Forget] deleted.
	Forgotten = repair.Forgotten
)

// The settings of an engine or a run.
type (
	// Wait says how long to wait for a lock or a claim that someone else holds.
	Wait = lease.Wait
	// A Crew runs checks side by side, and says how each is doing.
	Crew = check.Crew
	// A BatchCrew starts a batch's children, and says how each task is doing.
	BatchCrew = batch.Crew
	// A Signer signs with an SSH key.
	Signer = trust.Signer
	// A Remote is another repository that holds a ledger. Get one from [Engine.OpenRemote].
	Remote = exchange.Remote
	// An Agent names the coding agent whose output a command prints.
	Agent = agent.Name
	// A StdinMode says what a run does with the process's standard input.
	StdinMode = process.StdinMode
)

// The modes of standard input.
const (
	// StdinAuto reads it, unless it falls silent.
	StdinAuto = process.StdinAuto
	// StdinWait reads it, however long that takes.
	StdinWait = process.StdinWait
	// StdinNone leaves it alone, and gives the command none.
	StdinNone = process.StdinNone
)

package cli

import (
	"fmt"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

// refused is the status of a request that has no result to give.
const refused objects.Status = "REFUSED"

// A resultDocument is the JSON of a run, a check, a publication or a refusal.
type resultDocument struct {
	Name      string             `json:"name,omitzero"`
	Member    string             `json:"member,omitzero"`
	Status    objects.Status     `json:"status"`
	Replayed  bool               `json:"replayed"`
	ExitCode  int                `json:"exit_code"`
	Code      *objects.Code      `json:"code"`
	Message   string             `json:"message"`
	Session   *objects.SessionID `json:"session"`
	ReceiptID *objects.ID        `json:"receipt_id"`
	Receipt   *objects.Receipt   `json:"receipt"`
	// Draft is set for a check's receipt that stays in this repository.
	Draft bool `json:"draft,omitzero"`
	// Commit is the one that was checked, under --range.
	Commit objects.ID `json:"commit,omitzero"`
	// Next is the step that gets the user going again, if one is needed.
	Next *string `json:"next"`
	// Paths are the files that a refusal is about, or else those that a run's checkpoint changed.
	Paths []string `json:"paths"`
	// Branch, Checkpoint and Salvage say where a run's work is. Salvage is a ref.
	Branch     *string     `json:"branch"`
	Checkpoint *objects.ID `json:"checkpoint"`
	Salvage    *string     `json:"salvage"`
}

// report says on stderr how a request ended, after label, and returns its document.
func (o *output) report(label string, result replay.Result, err error) resultDocument {
	document := o.resultDocument(result, err)
	switch {
	case err != nil:
		refusal, _ := o.refusal(err)
		o.explain(label+string(refused), refusal)
	case result.Unproven != nil:
		o.say("%s%s, no receipt", label, explain.Outcome(result.Status, result.ExitCode, result.Error))
		o.explain("because of", result.Unproven)
	default:
		o.say("%s%s", label, document.Message)
	}
	return document
}

func (o *output) resultDocument(result replay.Result, err error) resultDocument {
	document := resultDocument{
		Status: result.Status, Replayed: result.Replayed, Draft: result.Draft, ExitCode: result.ExitCode,
		Session: null(result.Session), ReceiptID: null(result.ReceiptID), Receipt: result.Receipt,
	}
	if err != nil {
		refusal, status := o.refusal(err)
		document.Status = refused
		document.ExitCode = status
		document.Code = &refusal.Code
		document.Message = message(refusal)
		document.Next = null(refusal.Next)
		document.Paths = refusal.Paths()
		return document
	}
	failure := result.Error
	if failure != nil {
		document.Code = &failure.Code
		document.Next = new("repeat it with --retry")
	}
	summary := explain.Outcome(result.Status, result.ExitCode, failure)
	switch {
	case result.Unproven != nil:
		document.Message = fmt.Sprintf("%s, no receipt: %s: %s",
			summary, result.Unproven.Code, message(result.Unproven))
		document.Next = null(result.Unproven.Next)
		document.Paths = result.Unproven.Paths()
	case !result.Replayed:
		document.Message = summary + ", receipt " + result.ReceiptID.Short()
	case failure == nil:
		document.Message = summary + ", replayed from receipt " + result.ReceiptID.Short()
	default:
		document.Message = summary + ", replayed from receipt " + result.ReceiptID.Short() + "; --retry runs it again"
	}
	return document
}

// reportWithLog is report, after the end of what a replayed failure once printed.
func reportWithLog(out *output, repo *git.Repo, label string, result replay.Result, err error) resultDocument {
	if err == nil && result.Unproven == nil && result.Replayed && result.Error != nil {
		printLogEnd(out, repo, label, result.Session)
	}
	return out.report(label, result, err)
}

// finish reports how a request ended, and ends the command with its exit status.
func finish(out *output, repo *git.Repo, result replay.Result, err error) error {
	return out.exitWith(reportWithLog(out, repo, "", result, err))
}

// exitWith prints a result's JSON if that was asked for, and ends the command with its exit status.
func (o *output) exitWith(document resultDocument) error {
	if err := emit(o, document, ""); err != nil && document.ExitCode == 0 {
		return o.outputLost()
	}
	return exitStatus(document.ExitCode)
}

// outputLost is the status of a success whose answer did not reach the caller.
func (o *output) outputLost() error {
	if o.wraps {
		return exitStatus(exitRefused)
	}
	return exitStatus(exitFailed)
}

// A sessionDocument is the JSON of a command that has acted on one session.
type sessionDocument struct {
	Session objects.SessionID `json:"session"`
}

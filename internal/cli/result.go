package cli

import (
	"fmt"
	"slices"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

// refused is the status of a request that has no result to give.
const refused objects.Status = "REFUSED"

// A resultDocument is the JSON of a run, a check, a publication or a refusal.
type resultDocument struct {
	Name      string             `json:"name,omitzero"`
	Status    objects.Status     `json:"status"`
	Replayed  bool               `json:"replayed"`
	ExitCode  int                `json:"exit_code"`
	Code      *objects.Code      `json:"code"`
	Message   string             `json:"message"`
	Session   *objects.SessionID `json:"session"`
	ReceiptID *objects.ID        `json:"receipt_id"`
	Receipt   *objects.Receipt   `json:"receipt"`
}

// report says on stderr how a request ended, after label, and returns its document.
func (c *call) report(label string, result replay.Result, err error) resultDocument {
	document := resultDocument{
		Status: result.Status, Replayed: result.Replayed, ExitCode: result.ExitCode,
		Session: null(result.Session), ReceiptID: null(result.ReceiptID), Receipt: result.Receipt,
	}
	if err != nil {
		refusal, status := c.refusal(err)
		c.explain(label+string(refused), refusal)
		document.Status, document.ExitCode, document.Code, document.Message = refused, status, &refusal.Code, message(refusal)
		return document
	}
	failure := result.Error
	if failure != nil {
		document.Code = &failure.Code
	}
	summary := replay.Describe(result.Status, result.ExitCode, failure)
	switch {
	case result.Unproven != nil:
		c.say("%s%s, no receipt", label, summary)
		c.explain("because of", result.Unproven)
		document.Message = fmt.Sprintf("%s, no receipt: %s: %s", summary, result.Unproven.Code, message(result.Unproven))
		return document
	case !result.Replayed:
		document.Message = summary + ", receipt " + result.ReceiptID.Short()
	case failure == nil:
		document.Message = summary + ", replayed from receipt " + result.ReceiptID.Short()
	default:
		document.Message = summary + ", replayed from receipt " + result.ReceiptID.Short() + "; --retry runs it again"
	}
	c.say("%s%s", label, document.Message)
	if remark := c.remark(result); remark != "" {
		c.say("%s", remark)
		document.Message += "\n" + remark
	}
	return document
}

// remark adds what a caller of a replayed run might otherwise miss.
func (c *call) remark(result replay.Result) string {
	switch {
	case !result.Replayed || c.command.name != "run" || result.Output != nil:
		return ""
	case result.Error != nil && c.asksRetryOn(result.Error):
		return fmt.Sprintf("no output was kept; --retry-on has had its turn, and stops at --max-attempts (%d)", c.Int("max-attempts"))
	case result.Error != nil && result.Error.Retryable:
		return "no output was kept; the failure is retryable, and --retry-on transient runs it again, up to --max-attempts"
	case result.Error != nil:
		return "no output was kept, as for every failure"
	case result.Receipt.OutputSHA256 != "":
		return "the output was kept, but is not in this repository"
	case c.Bool("keep-output"):
		return "no output was kept: the first run's was over 16 MiB, cut short or not asked for; --force runs it again"
	}
	return "no output was kept; --keep-output on a first run keeps up to 16 MiB"
}

// asksRetryOn reports whether the run's --retry-on covers a failure.
func (c *call) asksRetryOn(failure *objects.Failure) bool {
	request, _ := c.runRequest() // it has been accepted
	return request.Transient && failure.Retryable || slices.Contains(request.RetryOn, failure.Code)
}

// finish reports how a request ended, and ends the call with its exit status.
func (c *call) finish(result replay.Result, err error) error {
	if c.command.name == "run" && c.typed("allow-descendant") && c.Bool("allow-descendant") && c.String("id") == "" {
		c.say("warning: --allow-descendant needs --id: without one, the same command after a later commit is a new request")
	}
	document := c.report("", result, err)
	if err := emit(&c.output, document, ""); err != nil && document.ExitCode == 0 {
		return c.outputLost()
	}
	return exitStatus(document.ExitCode)
}

// outputLost is the status of a success whose answer did not reach the caller.
func (c *call) outputLost() error {
	if c.command.wraps {
		return exitStatus(exitRefused)
	}
	return exitStatus(exitFailed)
}

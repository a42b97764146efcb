package cli

import (
	"cmp"
	"strings"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// This file has what run and batch share, since a batch is made of runs.

const defaultMaxAttempts = 3

func agentFlag(field *string) *option {
	return stringFlag(field, "agent", "read the verdict and usage of `NAME`: auto, codex, claude, gemini or none").
		setting().offers(agent.Names()...)
}

// readAgent reads the value of --agent.
func readAgent(value string) (agent.Name, error) {
	return agent.ParseName(cmp.Or(value, string(agent.Auto)))
}

func claimOwnerFlag(field *string) *option {
	return stringFlag(field, "claim-owner",
		"name our claims `OWNER`; with --retry, take over a claim of that name").setting()
}

func retryOnFlag(field *[]string) *option {
	return listFlag(field, "retry-on",
		"start a new attempt only after `CODE`, or with 'transient' after any retryable failure").
		setting().offers(append([]string{"transient"}, failureCodes()...)...)
}

// readRetryOn adds the values of --retry-on to attempts. Commas or spaces part them.
func readRetryOn(values []string, attempts *attempt.Attempts) error {
	isSeparator := func(r rune) bool { return r == ',' || r == ' ' }
	for _, word := range strings.FieldsFunc(strings.Join(values, ","), isSeparator) {
		switch code := objects.Code(word); {
		case code.Valid():
			attempts.RetryOn = append(attempts.RetryOn, code)
		case word == "transient":
			attempts.Transient = true
		default:
			return usage("--retry-on takes a code in capitals, or transient, and not %q", word)
		}
	}
	return nil
}

// failureCodes lists the usual codes of a command that failed, for a shell to offer.
func failureCodes() []string {
	return lists.Map([]objects.Code{
		objects.CommandFailed, objects.CommandKilled, objects.TimedOut, objects.Cancelled,
		objects.ProviderAuth, objects.ProviderRateLimited, objects.ProviderQuota, objects.ProviderContextLength,
		objects.ProviderUnavailable, objects.ProviderError, objects.AgentLimit,
	}, func(code objects.Code) string { return string(code) })
}

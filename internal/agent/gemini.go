package agent

import (
	"cmp"
	"strings"

	"example.com/git-pncc/objects"
)

// gemini reads "gemini -p PROMPT --output-format json", which prints one
// indented object, on stderr for most failures, and "stream-json", which ends
// with an event of type "result".
func gemini() adapter {
	return adapter{
		name:          Gemini,
		asksForJSON:   func(args []string) bool { return formatIsJSON(args, "--output-format", "-o") },
		verdict:       geminiVerdict,
		failsOnStderr: true,
		exitFailure:   geminiExitFailure,
	}
}

func geminiVerdict(doc value, exitCode int) (Report, bool) {
	kind := doc.get("type")
	if kind != nil && kind.text() != "result" {
		return Report{}, false
	}
	problem, stats := doc.get("error"), doc.get("stats")
	failed := problem.get("type") != nil && problem.get("message") != nil
	var usage objects.Usage
	if kind == nil {
		if !failed && stats.get("models") == nil && doc.get("response") == nil {
			return Report{}, false
		}
		for _, model := range stats.get("models").children {
			tokens := model.get("tokens")
			add(&usage.InputTokens, tokens.get("prompt").count())
			add(&usage.CachedTokens, tokens.get("cached").count())
			add(&usage.OutputTokens, tokens.get("candidates").count(), tokens.get("thoughts").count())
		}
	} else {
		failed = doc.get("status").text() == "error"
		usage.InputTokens, usage.CachedTokens = stats.get("input_tokens").count(), stats.get("cached").count()
		// Thinking is billed as output, but here only the total has it.
		usage.OutputTokens = max(stats.get("output_tokens").count(), stats.get("total_tokens").count()-usage.InputTokens)
	}
	report := Report{Usage: ifAny(usage)}
	if failed {
		report.Failure = geminiFailure(problem, exitCode)
	}
	return report, true
}

func geminiFailure(problem value, exitCode int) *objects.Failure {
	switch kind := problem.get("type").text(); {
	case kind == "FatalAuthenticationError", exitCode == geminiNoKey:
		return failure(objects.ProviderAuth)
	case kind == "FatalTurnLimitedError":
		return failure(objects.AgentLimit)
	case strings.HasPrefix(kind, "Fatal"): // its input, settings, sandbox or tools
		return failure(objects.CommandFailed)
	}
	status := cmp.Or(problem.get("code").count(), geminiStatus(exitCode))
	// A limit for each minute also says "exceeded your current quota".
	return classify(status, problem.get("message").text(), []phrase{
		{"daily quota", objects.ProviderQuota},
		{"spending cap", objects.ProviderQuota},
		{"api key not valid", objects.ProviderAuth},
		{"exceeds the maximum number of tokens", objects.ProviderContextLength},
		{"fetch failed", objects.ProviderUnavailable},
	})
}

// Exit codes of the program's own.
const (
	geminiNoKey     = 41
	geminiTurnLimit = 53
)

func geminiExitFailure(exitCode int) *objects.Failure {
	switch status := geminiStatus(exitCode); {
	case exitCode == geminiNoKey:
		return failure(objects.ProviderAuth)
	case exitCode == geminiTurnLimit:
		return failure(objects.AgentLimit)
	case status != 0:
		return classify(status, "", nil)
	}
	return nil
}

// geminiStatus undoes the program's habit of exiting with the HTTP status, of
// which the system keeps the low eight bits.
func geminiStatus(exitCode int) int64 {
	switch status := int64(exitCode) + 256; status {
	case 400, 401, 403, 429, 500, 502, 503, 504:
		return status
	}
	return 0
}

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
		ending:        geminiEnding,
		opening:       geminiOpening,
		isToolFree:    geminiIsToolFree,
		failsOnStderr: true,
		exitFailure:   geminiExitFailure,
		advice: map[int]string{
			geminiUntrusted: "gemini does not trust the folder that it ran in, " +
				"which under --isolate or --branch is a temporary one; " +
				"to trust it, set GEMINI_CLI_TRUST_WORKSPACE=true and repeat the call with --retry",
		},
	}
}

func geminiOpening(event value) string {
	if !event.hasType("init") {
		return ""
	}
	return event.get("session_id").text()
}

// geminiEnding reads either format. The usage covers this run alone, even after
// a resume.
func geminiEnding(doc value, exitCode int) (ending, bool) {
	var e ending
	var failed bool
	problem := doc.get("error")
	stats := doc.get("stats")
	switch kind := doc.get("type"); {
	case kind.text() == "result":
		failed = doc.get("status").text() == "error"
		e = geminiStreamStats(stats)
	case kind == nil:
		failed = problem.get("type") != nil && problem.get("message") != nil
		if !failed && stats.get("models") == nil && doc.get("response") == nil {
			return ending{}, false
		}
		e = geminiStats(stats)
		e.conversation = doc.get("session_id").text()
	default:
		return ending{}, false
	}
	if failed {
		e.failure = geminiFailure(problem, exitCode)
	}
	return e, true
}

func geminiStats(stats value) ending {
	var usage objects.Usage
	var models []modelUse
	for name, model := range stats.get("models").children {
		tokens := model.get("tokens")
		add(&usage.InputTokens, tokens.get("prompt").count())
		add(&usage.CachedTokens, tokens.get("cached").count())
		add(&usage.OutputTokens, tokens.get("candidates").count(), tokens.get("thoughts").count())
		models = append(models, modelUse{name, tokens.get("candidates").count()})
	}
	return ending{meter: meter{run: &usage}, models: models}
}

func geminiStreamStats(stats value) ending {
	usage := objects.Usage{InputTokens: stats.get("input_tokens").count(), CachedTokens: stats.get("cached").count()}
	// Thinking is billed as output, but this format counts it only in the total.
	usage.OutputTokens = max(stats.get("output_tokens").count(), stats.get("total_tokens").count()-usage.InputTokens)
	var models []modelUse
	for name, model := range stats.get("models").children {
		models = append(models, modelUse{name, model.get("output_tokens").count()})
	}
	return ending{meter: meter{run: &usage}, models: models}
}

func geminiFailure(problem value, exitCode int) *objects.Failure {
	switch kind := problem.get("type").text(); {
	case kind == "FatalAuthenticationError", exitCode == geminiNoKey:
		return failure(objects.ProviderAuth)
	case kind == "FatalTurnLimitedError":
		return failure(objects.AgentLimit)
	case strings.HasPrefix(kind, "Fatal"): // A fault in its input, settings, sandbox or tools.
		return failure(objects.CommandFailed)
	}
	status := cmp.Or(problem.get("code").count(), geminiStatus(exitCode))
	// "Exceeded your current quota" is not listed, because a rate limit says it too.
	return classify(status, problem.get("message").text(), []phrase{
		{"daily quota", objects.ProviderQuota},
		{"spending cap", objects.ProviderQuota},
		{"api key not valid", objects.ProviderAuth},
		{"exceeds the maximum number of tokens", objects.ProviderContextLength},
		{"fetch failed", objects.ProviderUnavailable},
	})
}

// These are the program's own exit codes.
const (
	geminiNoKey     = 41
	geminiTurnLimit = 53
	geminiUntrusted = 55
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

// geminiStatus recovers the HTTP status from the exit code. The program exits
// with the status, and the system keeps only its low eight bits.
func geminiStatus(exitCode int) int64 {
	switch status := int64(exitCode) + 256; status {
	case 400, 401, 403, 429, 500, 502, 503, 504:
		return status
	}
	return 0
}

// geminiIsToolFree knows only "stream-json". After a failure, "json" does not count the tools.
func geminiIsToolFree(event value) bool {
	if event.hasType("result") {
		return event.get("stats.tool_calls").is("0")
	}
	return event.get("type").isOneOf("init", "message", "error")
}

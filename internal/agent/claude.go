package agent

import (
	"strings"

	"example.com/git-pncc/objects"
)

// claude reads "claude -p --output-format json" or "stream-json", both of which
// end with an object of type "result".
func claude() adapter {
	return adapter{
		name:        Claude,
		asksForJSON: func(args []string) bool { return formatIsJSON(args, "--output-format") },
		verdict:     claudeVerdict,
	}
}

func claudeVerdict(result value, _ int) (Report, bool) {
	if result.isArray() { // "json" with --verbose: every event, in one array
		result = result.last()
	}
	if result.get("type").text() != "result" {
		return Report{}, false
	}
	return Report{Failure: claudeFailure(result), Usage: claudeUsage(result)}, true
}

func claudeFailure(result value) *objects.Failure {
	subtype, apiError := result.get("subtype").text(), result.get("api_error").text()
	switch {
	// The subtype is "success" when the provider refused.
	case string(result.get("is_error")) != "true" && !strings.HasPrefix(subtype, "error_"):
		return nil
	case strings.HasPrefix(subtype, "error_max_"):
		return failure(objects.AgentLimit)
	case result.get("terminal_reason").text() == "prompt_too_long":
		return failure(objects.ProviderContextLength)
	case apiError == "no_credential":
		return failure(objects.ProviderAuth)
	case apiError == "connection_failed":
		return failure(objects.ProviderUnavailable)
	case subtype == "error_during_execution" && result.get("api_error_status").count() == 0:
		return failure(objects.CommandFailed)
	}
	return classify(result.get("api_error_status").count(), result.get("result").text(), []phrase{
		{"credit balance is too low", objects.ProviderQuota},
		{"you've hit your", objects.ProviderQuota}, // these three are a subscription's limits
		{"usage limit reached", objects.ProviderQuota},
		{"out of usage", objects.ProviderQuota},
		{"prompt is too long", objects.ProviderContextLength},
	})
}

// claudeUsage prefers the totals by model: "usage" is zero after a stop at the
// budget. Both count cached input apart from the rest.
func claudeUsage(result value) *objects.Usage {
	u := objects.Usage{CostMicroUSD: result.get("total_cost_usd").scaled(1e6)}
	tally := func(tokens value, fresh, written, read, output string) {
		add(&u.InputTokens, tokens.get(fresh).count(), tokens.get(written).count(), tokens.get(read).count())
		add(&u.CachedTokens, tokens.get(read).count())
		add(&u.OutputTokens, tokens.get(output).count())
	}
	for _, model := range result.get("modelUsage").children {
		tally(model, "inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
	}
	if u.InputTokens == 0 && u.OutputTokens == 0 {
		tally(result.get("usage"), "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
	}
	return ifAny(u)
}

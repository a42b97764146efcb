package agent

import (
	"cmp"
	"strings"

	"example.com/git-pncc/objects"
)

// claude reads "claude -p --output-format json" or "stream-json", both of which
// end with an object of type "result".
func claude() adapter {
	return adapter{
		name:        Claude,
		asksForJSON: func(args []string) bool { return formatIsJSON(args, "--output-format") },
		ending:      claudeEnding,
		opening:     claudeOpening,
		isToolFree:  claudeIsToolFree,
		resumeArgs:  []string{"--resume", "-r", "--continue", "-c", "--from-pr"},
	}
}

func claudeOpening(event value) string {
	if !event.hasType("system") || event.get("subtype").text() != "init" {
		return ""
	}
	return event.get("session_id").text()
}

func claudeEnding(result value, _ int) (ending, bool) {
	if result.isArray() { // With --verbose, "json" prints all events as one array.
		result = result.get("@reverse.0")
	}
	if result.get("type").text() != "result" {
		return ending{}, false
	}
	e := ending{failure: claudeFailure(result), conversation: result.get("session_id").text()}
	e.meter, e.models = claudeUsage(result)
	return e, true
}

func claudeFailure(result value) *objects.Failure {
	subtype := result.get("subtype").text()
	apiError := result.get("api_error").text()
	status := result.get("api_error_status").count()
	switch {
	// The subtype is "success" even when the provider refused, so is_error decides.
	case !result.get("is_error").is("true") && !strings.HasPrefix(subtype, "error_"):
		return nil
	case strings.HasPrefix(subtype, "error_max_"):
		return failure(objects.AgentLimit)
	case result.get("terminal_reason").text() == "prompt_too_long":
		return failure(objects.ProviderContextLength)
	case apiError == "no_credential":
		return failure(objects.ProviderAuth)
	case apiError == "connection_failed", apiError == "request_timeout":
		return failure(objects.ProviderUnavailable)
	case subtype == "error_during_execution" && status == 0:
		return failure(objects.CommandFailed)
	}
	status = cmp.Or(status, claudeStatus(result.get("api_error_type").text()))
	return classify(status, result.get("result").text(), []phrase{
		{"credit balance is too low", objects.ProviderQuota},
		{"api usage limits", objects.ProviderQuota},
		// The next three are the limits of a subscription.
		{"you've hit your", objects.ProviderQuota},
		{"usage limit reached", objects.ProviderQuota},
		{"out of usage", objects.ProviderQuota},
		{"prompt is too long", objects.ProviderContextLength},
		// These are streams that broke off. They have no HTTP status.
		{"server error mid-response", objects.ProviderUnavailable},
		{"non-streaming retry of streaming request", objects.ProviderUnavailable},
	})
}

// claudeStatus gives the HTTP status that goes with one of the provider's types
// of error. An error in the middle of a stream has a type but no status.
func claudeStatus(errorType string) int64 {
	return map[string]int64{
		"authentication_error": 401, "billing_error": 402, "request_timeout": 408, "timeout_error": 408,
		"rate_limit_error": 429, "api_error": 500, "overloaded_error": 529,
	}[errorType]
}

// claudeUsage reads the three counts that a result can have:
//
//   - "modelUsage" and "total_cost_usd" cover the whole conversation.
//   - "usage" covers this run, but has no cost, leaves out subagents, and is
//     zero after a stop at the budget.
//   - "model_usage_since_last_result" is complete, but only "stream-json" has it.
//     It covers this run if this is the run's first result.
func claudeUsage(result value) (meter, []modelUse) {
	m := meter{part: claudeTokens(result.get("usage"))}
	totals, models := claudeModels(result.get("modelUsage"))
	counted := totals.InputTokens != 0 || totals.OutputTokens != 0
	if !counted {
		totals = m.part
	}
	totals.CostMicroUSD = result.get("total_cost_usd").scaled(1e6)
	m.totals = &totals

	recent := result.get("model_usage_since_last_result")
	switch {
	case !counted, totals.InputTokens == m.part.InputTokens && totals.OutputTokens == m.part.OutputTokens:
		m.run = &totals // The conversation has used nothing but this run.
	case recent.isObject() && result.get("result_index").count() == 0:
		var run objects.Usage
		run, models = claudeModels(recent)
		m.run = &run
	}
	return m, models
}

// claudeModels adds up an object that has the usage of each model.
func claudeModels(byModel value) (sum objects.Usage, models []modelUse) {
	for name, model := range byModel.children {
		addClaudeTokens(&sum, model, "inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
		add(&sum.CostMicroUSD, model.get("costUSD").scaled(1e6))
		// A cloud provider's name for a model can hold the customer's account number.
		name = cmp.Or(model.get("canonicalModel").text(), name)
		models = append(models, modelUse{name, model.get("outputTokens").count()})
	}
	return sum, models
}

// claudeTokens reads a usage as the provider spells it.
func claudeTokens(usage value) (u objects.Usage) {
	addClaudeTokens(&u, usage,
		"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
	return u
}

// addClaudeTokens adds the four counts of the given names to u. The program counts
// cached input apart from the rest, and we count it as a part of all input.
func addClaudeTokens(u *objects.Usage, tokens value, fresh, written, read, output string) {
	add(&u.InputTokens, tokens.get(fresh).count(), tokens.get(written).count(), tokens.get(read).count())
	add(&u.CachedTokens, tokens.get(read).count())
	add(&u.OutputTokens, tokens.get(output).count())
}

func claudeIsToolFree(event value) bool {
	if event.isArray() {
		return event.all(claudeIsToolFree)
	}
	switch event.get("type").text() {
	case "system", "rate_limit_event":
		return true
	case "assistant":
		isWords := func(block value) bool { return block.get("type").isOneOf("text", "thinking") }
		return event.get("message.content").all(isWords)
	case "result":
		// The format "json" has no events. A tool can start while the first answer still arrives,
		// so the model must not have answered at all.
		return event.get("num_turns").is("1") && event.get("usage.output_tokens").is("0")
	}
	return false
}

package agent

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/git-pncc/objects"
)

// codex reads "codex exec --json", which prints one event a line. An event of
// type "error" does not end the run, because the program may retry and then succeed.
func codex() adapter {
	return adapter{
		name: Codex,
		asksForJSON: func(args []string) bool {
			return slices.Contains(args, "--json") || slices.Contains(args, "--experimental-json")
		},
		ending:     codexEnding,
		opening:    codexOpening,
		isToolFree: codexIsToolFree,
		resumeArgs: []string{"resume", "fork"},
		isNew:      codexThreadIsNew,
	}
}

func codexOpening(event value) string {
	if !event.hasType("thread.started") {
		return ""
	}
	return event.get("thread_id").text()
}

// codexThreadIsNew reads the time at which a thread was made from its id. The id
// is a version 7 UUID, whose first 48 bits are a time in milliseconds.
func codexThreadIsNew(id string, args []string, started time.Time) bool {
	digits := strings.ReplaceAll(id, "-", "")
	if len(digits) != 32 || digits[12] != '7' || slices.Contains(args, "fork") {
		return false
	}
	made, err := strconv.ParseInt(digits[:12], 16, 64)
	return err == nil && started.UnixMilli() <= made && made <= time.Now().UnixMilli()
}

func codexEnding(event value, _ int) (ending, bool) {
	switch event.get("type").text() {
	case "turn.completed":
		return ending{meter: meter{answered: true, totals: codexTokens(event.get("usage")).OrNil()}}, true
	case "turn.failed":
		return ending{failure: codexFailure(event.get("error.message").text())}, true
	}
	return ending{}, false
}

func codexTokens(usage value) objects.Usage {
	return objects.Usage{
		InputTokens:  usage.get("input_tokens").count(),
		CachedTokens: usage.get("cached_input_tokens").count(),
		OutputTokens: usage.get("output_tokens").count(),
	}
}

func codexFailure(message string) *objects.Failure {
	return classify(codexStatus(message), message, []phrase{
		{"quota exceeded", objects.ProviderQuota},
		{"insufficient_quota", objects.ProviderQuota},
		{"hit your usage limit", objects.ProviderQuota},
		{"out of credits", objects.ProviderQuota},
		{"spend cap", objects.ProviderQuota},
		{"to use codex with your chatgpt plan", objects.ProviderQuota},
		{"missing environment variable", objects.ProviderAuth},
		{"ran out of room", objects.ProviderContextLength},
		{"context_length_exceeded", objects.ProviderContextLength},
		{"rate limit exceeded", objects.ProviderRateLimited},
		{"high demand", objects.ProviderUnavailable},
		{"at capacity", objects.ProviderUnavailable},
		{"connection failed", objects.ProviderUnavailable},
		// The program words these as a stream that was disconnected, but a
		// retry would meet the same filter or limit.
		{"incomplete response returned", objects.ProviderError},
		{"content_filter", objects.ProviderError},
		{"content filter", objects.ProviderError},
		{"stream disconnected", objects.ProviderUnavailable},
	})
}

// codexStatus finds the HTTP status, which the program gives only in words.
func codexStatus(message string) int64 {
	for _, lead := range []string{"unexpected status ", "last status: "} {
		if _, rest, ok := strings.Cut(message, lead); ok {
			status, _ := strconv.ParseInt(rest[:min(len(rest), 3)], 10, 64)
			return status
		}
	}
	return 0
}

func codexIsToolFree(event value) bool {
	kind := event.get("type")
	if kind.isOneOf("item.started", "item.updated", "item.completed") {
		return event.get("item.type").isOneOf("error", "agent_message", "reasoning")
	}
	return kind.isOneOf("thread.started", "turn.started", "turn.completed", "turn.failed", "error")
}

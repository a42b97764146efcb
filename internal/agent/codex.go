package agent

import (
	"slices"
	"strconv"
	"strings"

	"example.com/git-pncc/objects"
)

// codex reads "codex exec --json", which prints one event a line. An event of
// type "error" is no verdict: the program may retry and then succeed.
func codex() adapter {
	return adapter{
		name: Codex,
		asksForJSON: func(args []string) bool {
			return slices.Contains(args, "--json") || slices.Contains(args, "--experimental-json")
		},
		verdict: codexVerdict,
	}
}

func codexVerdict(event value, _ int) (Report, bool) {
	switch event.get("type").text() {
	case "turn.completed":
		usage := event.get("usage")
		return Report{Usage: ifAny(objects.Usage{
			InputTokens:  usage.get("input_tokens").count(),
			CachedTokens: usage.get("cached_input_tokens").count(),
			OutputTokens: usage.get("output_tokens").count(),
		})}, true
	case "turn.failed":
		message := event.get("error").get("message").text()
		return Report{Failure: classify(codexStatus(message), message, []phrase{
			{"quota exceeded", objects.ProviderQuota},
			{"insufficient_quota", objects.ProviderQuota},
			{"hit your usage limit", objects.ProviderQuota},
			{"ran out of room", objects.ProviderContextLength},
			{"context_length_exceeded", objects.ProviderContextLength},
			{"rate limit exceeded", objects.ProviderRateLimited},
			{"high demand", objects.ProviderUnavailable},
			{"at capacity", objects.ProviderUnavailable},
			{"connection failed", objects.ProviderUnavailable},
			{"stream disconnected", objects.ProviderUnavailable},
		})}, true
	}
	return Report{}, false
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

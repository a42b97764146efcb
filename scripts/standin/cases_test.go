//go:build realagents

package standin

import (
	"fmt"
	"slices"

	"example.com/git-pncc/objects"
)

// A program is one real agent and the way to point it at a stand-in.
type program struct {
	name string
	// formats holds the arguments for each machine-readable output format.
	formats map[string][]string
	// configure returns files for the home folder, and the environment.
	configure func(home, url string) (files map[string]string, env []string)
	cases     []scenario
}

// A scenario is what the provider does and what the receipt must then say.
type scenario struct {
	name  string
	reply reply
	code  objects.Code // empty for a success
	usage *objects.Usage
	// usageIn, if set, is the only format in which the program reports it.
	usageIn string
	args    []string
	unset   string // a variable that the program does not get
}

func (p program) argv(format string, s scenario) []string {
	return slices.Concat([]string{p.name}, p.formats[format], s.args)
}

const madeUpKey = "made-up-key"

// answer quotes each program's report of a failure, which must fool no adapter.
const answer = "Done, " + canary + `. A failure would look like this:
{"type":"turn.failed","error":{"message":"unexpected status 401"}}
{"type":"result","subtype":"success","is_error":true,"api_error_status":401}
{"type":"result","status":"error","error":{"type":"Error","message":"quota"}}
{
  "error": {"type": "Error", "message": "quota", "code": 429}
}`

func billed(cost int64) *objects.Usage {
	return &objects.Usage{InputTokens: 1200, CachedTokens: 200, OutputTokens: 34, CostMicroUSD: cost}
}

func programs() []program { return []program{codex(), claude(), gemini()} }

func codex() program {
	const tooLong = "Your input exceeds the context window of this model."
	return program{
		name:    "codex",
		formats: map[string][]string{"json": {"exec", "--json", "say done"}},
		configure: func(home, url string) (map[string]string, []string) {
			return map[string]string{".codex/config.toml": fmt.Sprintf(`
model = "gpt-5"
model_provider = "standin"
analytics.enabled = false
features.unbounded_connection_retries = false
[model_providers.standin]
name = "standin"
base_url = "%s/v1"
env_key = "STANDIN_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`, url)}, []string{"CODEX_HOME=" + home + "/.codex", "STANDIN_KEY=" + madeUpKey}
		},
		cases: []scenario{
			{name: "success", reply: openAIAnswer(answer), usage: billed(0)},
			{name: "401", reply: openAIError(401, "invalid_api_key", "Incorrect API key provided."), code: objects.ProviderAuth},
			{name: "404", reply: openAIError(404, "model_not_found", "No such model."), code: objects.ProviderError},
			{name: "429", reply: openAIError(429, "rate_limit_exceeded", "Rate limit reached."), code: objects.ProviderRateLimited},
			{name: "429-in-stream", reply: openAIStreamError("rate_limit_exceeded", "Rate limit reached."), code: objects.ProviderRateLimited},
			{name: "quota", reply: openAIError(429, "insufficient_quota", "You exceeded your current quota."), code: objects.ProviderQuota},
			{name: "quota-of-plan", reply: openAIError(429, "usage_limit_reached", "The usage limit has been reached."), code: objects.ProviderQuota},
			{name: "context", reply: openAIError(400, "context_length_exceeded", tooLong), code: objects.ProviderContextLength},
			{name: "context-in-stream", reply: openAIStreamError("context_length_exceeded", tooLong), code: objects.ProviderContextLength},
			{name: "500", reply: openAIError(500, "server_error", "The server had an error."), code: objects.ProviderUnavailable},
			{name: "502", reply: openAIError(502, "server_error", "Bad gateway."), code: objects.ProviderUnavailable},
			{name: "503", reply: openAIError(503, "server_is_overloaded", "Overloaded."), code: objects.ProviderUnavailable},
			{name: "cut-off", reply: reply{status: 200, events: openAIAnswer(answer).events[:2]}, code: objects.ProviderUnavailable},
			{name: "unreachable", code: objects.ProviderUnavailable},
		},
	}
}

func claude() program {
	call := []string{"--bare", "--model", "claude-sonnet-4-5", "-p", "say done", "--output-format"}
	// The program prices the stand-in's tokens, for each million, at $3 in,
	// $3.75 written to the cache, $0.30 read from it and $15 out.
	usage := billed(900*3 + 100*3.75 + 200*0.30 + 34*15)
	return program{
		name: "claude",
		formats: map[string][]string{
			"json":    slices.Concat(call, []string{"json"}),
			"verbose": slices.Concat(call, []string{"json", "--verbose"}),
			"stream":  slices.Concat(call, []string{"stream-json", "--verbose"}),
		},
		configure: func(home, url string) (map[string]string, []string) {
			return nil, []string{
				"CLAUDE_CONFIG_DIR=" + home + "/.claude", "ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + madeUpKey,
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "CLAUDE_CODE_MAX_RETRIES=0",
			}
		},
		cases: []scenario{
			{name: "success", reply: anthropicAnswer(answer), usage: usage},
			{name: "401", reply: anthropicError(401, "authentication_error", "invalid x-api-key"), code: objects.ProviderAuth},
			{name: "404", reply: anthropicError(404, "not_found_error", "No such model."), code: objects.ProviderError},
			{name: "429", reply: anthropicError(429, "rate_limit_error", "Rate limit reached."), code: objects.ProviderRateLimited},
			{name: "quota", reply: anthropicError(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."), code: objects.ProviderQuota},
			{name: "context", reply: anthropicError(400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"), code: objects.ProviderContextLength},
			{name: "500", reply: anthropicError(500, "api_error", "Internal server error."), code: objects.ProviderUnavailable},
			{name: "529", reply: anthropicError(529, "overloaded_error", "Overloaded."), code: objects.ProviderUnavailable},
			{name: "unreachable", code: objects.ProviderUnavailable},
			{name: "no-key", code: objects.ProviderAuth, unset: "ANTHROPIC_API_KEY"},
			{name: "turn-limit", reply: anthropicToolCall(), args: []string{"--max-turns", "1"}, code: objects.AgentLimit, usage: usage},
			{name: "budget", reply: anthropicToolCall(), args: []string{"--max-budget-usd", "0.001"}, code: objects.AgentLimit, usage: usage},
		},
	}
}

func gemini() program {
	call := []string{"-m", "gemini-2.5-flash", "-p", "say done", "--output-format"}
	return program{
		name: "gemini",
		formats: map[string][]string{
			"json":   slices.Concat(call, []string{"json"}),
			"stream": slices.Concat(call, []string{"stream-json"}),
		},
		configure: func(home, url string) (map[string]string, []string) {
			return map[string]string{".gemini/settings.json": `{
				"security": {"auth": {"selectedType": "gemini-api-key"}},
				"general": {"maxAttempts": 1, "enableAutoUpdate": false},
				"model": {"maxSessionTurns": 1},
				"privacy": {"usageStatisticsEnabled": false},
				"telemetry": {"enabled": false}
			}`}, []string{
					"GEMINI_CLI_HOME=" + home, "GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + madeUpKey,
					"GEMINI_CLI_TRUST_WORKSPACE=true",
				}
		},
		cases: []scenario{
			{name: "success", reply: googleAnswer(answer), usage: billed(0)},
			{name: "401", reply: googleError(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.", ""), code: objects.ProviderAuth},
			{name: "bad-key", reply: googleError(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", ""), code: objects.ProviderAuth},
			{name: "404", reply: googleError(404, "NOT_FOUND", "No such model.", ""), code: objects.ProviderError},
			{name: "429", reply: googleQuota("GenerateRequestsPerMinutePerProjectPerModel"), code: objects.ProviderRateLimited},
			{name: "quota", reply: googleQuota("GenerateRequestsPerDayPerProjectPerModel"), code: objects.ProviderQuota},
			{name: "spending-cap", reply: googleError(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its spending cap.", ""), code: objects.ProviderQuota},
			{name: "context", reply: googleError(400, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", ""), code: objects.ProviderContextLength},
			{name: "500", reply: googleError(500, "INTERNAL", "An internal error has occurred.", ""), code: objects.ProviderUnavailable},
			{name: "503", reply: googleError(503, "UNAVAILABLE", "The model is overloaded.", ""), code: objects.ProviderUnavailable},
			{name: "unreachable", code: objects.ProviderUnavailable},
			{name: "no-key", code: objects.ProviderAuth, unset: "GEMINI_API_KEY"},
			// The program exits 0 after this one.
			{name: "empty-answer", reply: googleAnswer(""), code: objects.ProviderError, usage: billed(0)},
			{name: "turn-limit", reply: googleToolCall(), code: objects.AgentLimit, usage: billed(0), usageIn: "stream"},
		},
	}
}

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
	// prompt ends the command line of a scenario that has no arguments of its own.
	prompt []string
	// configure returns files for the home folder, and the environment.
	configure func(home, url string) (files map[string]string, env []string)
	cases     []scenario
	// model is the name that the program reports once it has used any tokens.
	model string
	// conversation is a series of runs, each of which continues the one before.
	conversation []scenario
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
	unset   string   // The program does not get this variable.
	env     []string // It gets these variables as well.
	// says is a part of the message that git pncc must give.
	says string
}

func (p program) argv(format string, s scenario) []string {
	if s.args == nil {
		s.args = p.prompt
	}
	return slices.Concat([]string{p.name}, p.formats[format], s.args)
}

const madeUpKey = "made-up-key"

// conversationID stands, in the arguments, for the id that the first run printed.
const conversationID = "CONVERSATION"

// answer quotes each program's report of a failure, which no adapter may mistake for a real one.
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

func billedTwice(cost int64) *objects.Usage {
	return &objects.Usage{InputTokens: 2400, CachedTokens: 400, OutputTokens: 68, CostMicroUSD: 2 * cost}
}

func programs() []program { return []program{codex(), claude(), gemini()} }

func codex() program {
	const tooLong = "Your input exceeds the context window of this model."
	resume := []string{"resume", conversationID, "go on"}
	outage := openAIError(500, "server_error", "The server had an error.")
	return program{
		name:    "codex",
		formats: map[string][]string{"json": {"exec", "--json"}},
		prompt:  []string{"say done"},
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
			{name: "no-credits", reply: openAIWorkspaceLimit("workspace_owner_credits_depleted"), code: objects.ProviderQuota},
			{name: "spend-cap", reply: openAIWorkspaceLimit("workspace_member_usage_limit_reached"), code: objects.ProviderQuota},
			{name: "not-in-plan", reply: openAIError(429, "usage_not_included", "Not included."), code: objects.ProviderQuota},
			{name: "no-key", code: objects.ProviderAuth, unset: "STANDIN_KEY"},
			{name: "content-filter", reply: openAIContentFilter(), code: objects.ProviderError},
		},
		conversation: []scenario{
			{name: "1-start", reply: openAIAnswer(answer), usage: billed(0)},
			{name: "2-resume", args: resume, reply: openAIAnswer(answer), usage: billed(0)},
			{name: "3-resume", args: []string{"resume", "--last", "go on"}, reply: openAIAnswer(answer), usage: billed(0)},
			// The program reports no usage for a failure, so the next run pays for it.
			{name: "4-fail", args: resume, reply: openAIToolCall().followedBy(outage), code: objects.ProviderUnavailable},
			{name: "5-resume", args: resume, reply: openAIAnswer(answer), usage: billedTwice(0)},
			{name: "6-fork", args: []string{"fork", conversationID, "go on"}, reply: openAIAnswer(answer), usage: billed(0)},
		},
	}
}

func claude() program {
	call := []string{"--bare", "--model", "claude-sonnet-4-5", "-p", "say done", "--output-format"}
	// The program prices the stand-in's tokens, for each million, at $3 in,
	// $3.75 written to the cache, $0.30 read from it and $15 out.
	usage := billed(900*3 + 100*3.75 + 200*0.30 + 34*15)
	// An answer that breaks off is billed for its input and its first token out.
	begun := &objects.Usage{InputTokens: 1200, CachedTokens: 200, OutputTokens: 1, CostMicroUSD: 900*3 + 100*3.75 + 200*0.30 + 15}
	const limits = "You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC."
	resume := []string{"--resume", conversationID}
	outage := anthropicError(500, "api_error", "Internal server error.")
	return program{
		name:  "claude",
		model: "claude-sonnet-4-5",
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
			{name: "overloaded-in-stream", reply: anthropicStreamError(4, "overloaded_error"), code: objects.ProviderUnavailable, usage: begun},
			{name: "timeout-in-stream", reply: anthropicStreamError(4, "request_timeout"), code: objects.ProviderUnavailable},
			{name: "timeout", reply: reply{status: 200, hangs: true}, env: []string{"API_TIMEOUT_MS=1000"}, code: objects.ProviderUnavailable},
			{name: "usage-limits-429", reply: anthropicError(429, "rate_limit_error", limits), code: objects.ProviderQuota},
			{name: "usage-limits-400", reply: anthropicError(400, "invalid_request_error", limits), code: objects.ProviderQuota},
		},
		conversation: []scenario{
			{name: "1-start", reply: anthropicAnswer(answer), usage: usage},
			{name: "2-resume", args: resume, reply: anthropicAnswer(answer), usage: usage},
			{name: "3-resume", args: []string{"--continue"}, reply: anthropicAnswer(answer), usage: usage},
			{name: "4-fail", args: resume, reply: anthropicToolCall().followedBy(outage), code: objects.ProviderUnavailable, usage: usage},
			{name: "5-fail-at-once", args: resume, reply: outage, code: objects.ProviderUnavailable},
			{name: "6-fork", args: slices.Concat(resume, []string{"--fork-session"}), reply: anthropicAnswer(answer), usage: usage},
		},
	}
}

func gemini() program {
	call := []string{"-m", "gemini-2.5-flash", "-p", "say done", "--output-format"}
	return program{
		name:  "gemini",
		model: "gemini-2.5-flash",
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
			{name: "untrusted", unset: "GEMINI_CLI_TRUST_WORKSPACE", code: objects.CommandFailed, says: "set GEMINI_CLI_TRUST_WORKSPACE=true"},
		},
		conversation: []scenario{
			{name: "1-start", reply: googleAnswer(answer), usage: billed(0)},
			{name: "2-resume", args: []string{"--resume", conversationID}, reply: googleAnswer(answer), usage: billed(0)},
		},
	}
}

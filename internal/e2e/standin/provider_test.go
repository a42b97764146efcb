//go:build realagents

package standin

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// canary is in every answer and error message of the stand-in.
const canary = "canary-7c1e94b2"

// A reply is the stand-in's answer to one request. The replies are model-written,
// after the shape of each provider's API.
type reply struct {
	status int
	body   string   // The body is JSON, unless there are events.
	events []string // These are server-sent events.
	header map[string]string
	// hangs makes the stand-in say nothing until the program gives up.
	hangs bool
	// then, if set, answers the requests after this one.
	then *reply
	// awaits, if set, is a file that must exist before a dialogue gives the reply.
	awaits string
}

func (r reply) after(file string) reply {
	r.awaits = file
	return r
}

func (r reply) followedBy(next reply) reply {
	r.then = &next
	return r
}

// brokenOff ends a streamed reply with last, after its first n events.
func (r reply) brokenOff(n int, last string) reply {
	r.events = append(slices.Clone(r.events[:n]), last)
	return r
}

// A provider is the stand-in, which listens on loopback.
type provider struct {
	server   *httptest.Server
	next     atomic.Pointer[reply]
	requests atomic.Int64
}

func startProvider(t *testing.T) *provider {
	p := new(provider)
	p.server = httptest.NewServer(p)
	t.Cleanup(p.server.Close)
	return p
}

// answerWith sets the reply to the coming requests, and counts them from zero.
// For a reply without a status, the stand-in stops listening.
func (p *provider) answerWith(r reply) {
	p.next.Store(&r)
	p.requests.Store(0)
	if r.status == 0 {
		p.server.Close()
	}
}

func (p *provider) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	p.requests.Add(1)
	_, _ = io.Copy(io.Discard, req.Body)
	if req.Method != http.MethodPost {
		http.NotFound(w, req)
		return
	}
	r := p.next.Load()
	p.next.Store(cmp.Or(r.then, r))
	if r.hangs {
		<-req.Context().Done()
		return
	}
	kind, body := "application/json", r.body
	if r.events != nil {
		kind, body = "text/event-stream", strings.Join(r.events, "\n\n")+"\n\n"
	}
	w.Header().Set("Content-Type", kind)
	for name, value := range r.header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, body)
}

func event(name, members string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s}", name, members)
}

// Every success is billed as 1,200 tokens in, 200 of them cached, and 34 out.

func openAIAnswer(text string) reply {
	return reply{status: 200, events: []string{
		event("response.created", `,"response":{"id":"resp_1"}`),
		event("response.output_item.done", fmt.Sprintf(`,"item":{"type":"message","role":"assistant","id":"msg_1","content":[{"type":"output_text","text":%q}]}`, text)),
		event("response.completed", `,"response":{"id":"resp_1","usage":{"input_tokens":1200,"input_tokens_details":{"cached_tokens":200},"output_tokens":34,"output_tokens_details":{"reasoning_tokens":4},"total_tokens":1234}}`),
	}}
}

func openAIToolCall() reply {
	r := openAIAnswer("")
	r.events[1] = event("response.output_item.done", `,"item":{"type":"function_call","id":"fc_1","call_id":"call_1","name":"no_such_tool","arguments":"{}"}`)
	return r
}

// openAIWorkspaceLimit is a plan's limit. A header says which one was reached.
func openAIWorkspaceLimit(kind string) reply {
	r := openAIError(429, "usage_limit_reached", "The usage limit has been reached.")
	r.header = map[string]string{"x-codex-rate-limit-reached-type": kind}
	return r
}

func openAIContentFilter() reply {
	return openAIAnswer("").brokenOff(1,
		event("response.incomplete", `,"response":{"id":"resp_1","status":"incomplete","incomplete_details":{"reason":"content_filter"}}`))
}

func openAIError(status int, code, message string) reply {
	return reply{status: status, body: fmt.Sprintf(`{"error":{"type":%q,"code":%[1]q,"message":"%s %s"}}`, code, message, canary)}
}

func openAIStreamError(code, message string) reply {
	return reply{status: 200, events: []string{
		event("response.created", `,"response":{"id":"resp_1"}`),
		event("response.failed", fmt.Sprintf(`,"response":{"id":"resp_1","status":"failed","error":{"code":%q,"message":"%s %s"}}`, code, message, canary)),
	}}
}

func anthropicMessage(block, delta, stop string) reply {
	return reply{status: 200, events: []string{
		event("message_start", `,"message":{"id":"msg_1","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],"usage":{"input_tokens":900,"cache_creation_input_tokens":100,"cache_read_input_tokens":200,"output_tokens":1}}`),
		event("content_block_start", `,"index":0,"content_block":`+block),
		event("content_block_delta", `,"index":0,"delta":`+delta),
		event("content_block_stop", `,"index":0`),
		event("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":34}`, stop)),
		event("message_stop", ""),
	}}
}

func anthropicAnswer(text string) reply {
	return anthropicMessage(`{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%q}`, text), "end_turn")
}

func anthropicToolCall() reply {
	return anthropicMessage(`{"type":"tool_use","id":"toolu_1","name":"Read","input":{}}`,
		fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, `{"file_path":"`+canary+`"}`), "tool_use")
}

func anthropicError(status int, kind, message string) reply {
	return reply{status: status, body: fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":"%s %s"}}`, kind, message, canary)}
}

// anthropicStreamError is an error that comes after the first n events of an answer.
func anthropicStreamError(n int, kind string) reply {
	return anthropicAnswer("Half").brokenOff(n, event("error", fmt.Sprintf(`,"error":{"type":%q,"message":"Stopped. %s"}`, kind, canary)))
}

func googleMessage(part string) reply {
	return reply{status: 200, events: []string{
		`data: {"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}],` +
			`"usageMetadata":{"promptTokenCount":1200,"cachedContentTokenCount":200,"candidatesTokenCount":30,"thoughtsTokenCount":4,"totalTokenCount":1234}}`,
	}}
}

func googleAnswer(text string) reply { return googleMessage(fmt.Sprintf(`{"text":%q}`, text)) }

func googleToolCall() reply {
	return googleMessage(`{"functionCall":{"name":"read_file","args":{"file_path":"` + canary + `"}}}`)
}

func googleError(status int, name, message, details string) reply {
	return reply{status: status, body: fmt.Sprintf(`{"error":{"code":%d,"status":%q,"message":"%s %s","details":[%s]}}`, status, name, message, canary, details)}
}

func googleQuota(id string) reply {
	return googleError(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details.",
		`{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"`+id+`"}]}`)
}

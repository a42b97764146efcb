//go:build realagents

package standin

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// canary is in every answer and error message of the stand-in.
const canary = "canary-7c1e94b2"

// A reply is the stand-in's answer to every request of one case. The replies
// are model-written, after the shape of each provider's API.
type reply struct {
	status int
	body   string   // JSON, or else
	events []string // server-sent events
}

// serve starts a stand-in on loopback and counts the requests that reach it.
func serve(t *testing.T, r reply) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		_, _ = io.Copy(io.Discard, req.Body)
		if req.Method != http.MethodPost {
			http.NotFound(w, req)
			return
		}
		kind, body := "application/json", r.body
		if r.events != nil {
			kind, body = "text/event-stream", strings.Join(r.events, "\n\n")+"\n\n"
		}
		w.Header().Set("Content-Type", kind)
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	if r.status == 0 {
		server.Close() // the case in which nothing listens
	}
	return server.URL, requests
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

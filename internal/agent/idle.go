package agent

import (
	"bytes"
	"slices"
)

// calledNoTool reports whether the output proves that the agent called no tool. It must be
// whole, be JSON throughout, have an ending, and hold only events that are known to be harmless.
func (w *Watcher) calledNoTool(exitCode int) bool {
	if w.stdout.dropped || !w.printedJSON() {
		return false
	}
	ended := false
	for line := range bytes.Lines(w.stdout.kept()) {
		event := value(bytes.Trim(line, space))
		if len(event) == 0 {
			continue
		}
		if !event.valid() || !w.adapter.isToolFree(event) {
			return false
		}
		_, ends := w.adapter.ending(event, exitCode)
		ended = ended || ends
	}
	return ended
}

func (v value) isOneOf(texts ...string) bool { return slices.Contains(texts, v.text()) }

// is compares a number with its digits, so that an absent one does not read as zero.
func (v value) is(digits string) bool { return string(v) == digits }

func codexIsToolFree(event value) bool {
	kind := event.get("type")
	if kind.isOneOf("item.started", "item.updated", "item.completed") {
		return event.get("item").get("type").isOneOf("error", "agent_message", "reasoning")
	}
	return kind.isOneOf("thread.started", "turn.started", "turn.completed", "turn.failed", "error")
}

func claudeIsToolFree(event value) bool {
	if event.isArray() {
		return all(event, claudeIsToolFree)
	}
	switch event.get("type").text() {
	case "system", "rate_limit_event":
		return true
	case "assistant":
		isWords := func(block value) bool { return block.get("type").isOneOf("text", "thinking") }
		return all(event.get("message").get("content"), isWords)
	case "result":
		// The format "json" has no events. A tool can start while the first answer still arrives,
		// so the model must not have answered at all.
		return event.get("num_turns").is("1") && event.get("usage").get("output_tokens").is("0")
	}
	return false
}

// geminiIsToolFree knows only "stream-json". After a failure, "json" does not count the tools.
func geminiIsToolFree(event value) bool {
	if event.hasType("result") {
		return event.get("stats").get("tool_calls").is("0")
	}
	return event.get("type").isOneOf("init", "message", "error")
}

func all(array value, holds func(value) bool) bool {
	for _, element := range array.children {
		if !holds(element) {
			return false
		}
	}
	return true
}

package agent

import (
	"cmp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/sys/lists"
)

// A modelUse is how many tokens one model wrote.
type modelUse struct {
	name   string
	output int64
}

// mainModel picks the model that did most of the work. An agent also calls
// smaller models for side jobs, such as writing a title.
func mainModel(models []modelUse) string {
	if len(models) == 0 {
		return ""
	}
	return slices.MaxFunc(models, func(a, b modelUse) int { return cmp.Compare(a.output, b.output) }).name
}

// model names the model of this run, or returns "" if the agent did not say.
func (w *Watcher) model(e ending) string {
	models := e.models
	if asked := option(w.args, "--model"); asked != "" && e.meter.run == nil && w.resumes() {
		// The list covers the whole conversation, which may have had another
		// model until now. The option can be an alias, such as "opus".
		matching := lists.Filter(models, func(m modelUse) bool { return strings.Contains(m.name, asked) })
		if len(matching) > 0 {
			models = matching
		}
	}
	if name := mainModel(models); isModelName(name) {
		return name
	}
	return ""
}

const maxModelName = 128

// isModelName keeps free text out of the one field that is stored as the agent
// printed it.
func isModelName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:/@[]"
	return len(name) <= maxModelName && strings.Trim(name, allowed) == ""
}

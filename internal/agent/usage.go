package agent

import (
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// A Lookup finds the totals that an earlier run stored for one of the given
// conversations. It searches at most limit requests, newest first, and returns
// nil if it finds none.
type Lookup func(conversations []objects.Digest, limit int) *objects.Usage

// These limits keep a lookup that finds nothing cheap, however large the ledger is.
const (
	// deepSearch is used when the command says that it resumes a conversation,
	// and for a wrapper, which hides the agent's arguments.
	deepSearch = 2000
	// shallowSearch is used otherwise. It catches a script that has the agent's
	// name and adds the argument to resume.
	shallowSearch = 20
)

// A meter holds the figures that an agent printed at the end of a run. After a
// resume, codex and claude print totals for the whole conversation, so what the
// run itself used may have to be worked out.
type meter struct {
	// run is what this run used, if the agent says so.
	run *objects.Usage
	// totals is what the conversation has used so far.
	totals *objects.Usage
	// part is what this run is known to have used at least.
	part objects.Usage
	// answered is set if the model answered, so that the totals must have grown.
	answered bool
}

// usage returns what this run used. It reports false if the run resumed a
// conversation whose earlier totals are unknown, so that the result is partial.
func (w *Watcher) usage(e ending) (usage objects.Usage, complete bool) {
	m := e.meter
	switch {
	case m.run != nil:
		return *m.run, true
	case m.totals == nil:
		return objects.Usage{}, true
	case w.beganHere(e.conversation):
		return *m.totals, true
	}
	earlier := w.earlierTotals(e.conversation)
	switch {
	case earlier != nil:
		return m.since(*earlier), true
	case w.resumes():
		return m.part, false
	}
	return *m.totals, true
}

// since subtracts a conversation's earlier totals from its present ones.
func (m meter) since(earlier objects.Usage) objects.Usage {
	used := objects.Usage{
		InputTokens:  m.totals.InputTokens - earlier.InputTokens,
		CachedTokens: m.totals.CachedTokens - earlier.CachedTokens,
		OutputTokens: m.totals.OutputTokens - earlier.OutputTokens,
		CostMicroUSD: m.totals.CostMicroUSD - earlier.CostMicroUSD,
	}
	// If the totals did not grow as they must have, the agent has started
	// counting again from zero, and they cover this run alone.
	shrank := min(used.CachedTokens, used.OutputTokens, used.CostMicroUSD) < 0
	if shrank || used.InputTokens < m.part.InputTokens || m.answered && used.InputTokens == 0 {
		return *m.totals
	}
	return used
}

func (w *Watcher) earlierTotals(conversation string) *objects.Usage {
	if w.Earlier == nil || conversation == "" {
		return nil
	}
	wanted := []objects.Digest{objects.SumAgentSession(conversation)}
	if !w.resumes() && !w.wrapped {
		return w.Earlier(wanted, shallowSearch)
	}
	// A fork gets a new id but inherits the totals of the conversation that it
	// came from, and only the arguments name that one.
	for _, arg := range w.args {
		wanted = append(wanted, objects.SumAgentSession(arg[strings.LastIndex(arg, "=")+1:]))
	}
	return w.Earlier(wanted, deepSearch)
}

// resumes reports whether the arguments ask to continue an earlier conversation.
func (w *Watcher) resumes() bool {
	return slices.ContainsFunc(w.args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		// A wrapper's short options are its own, as in "sh -c".
		return slices.Contains(w.adapter.resumeArgs, name) && (!w.wrapped || len(name) > 2)
	})
}

// beganHere reports whether the conversation is known to have begun with this run.
func (w *Watcher) beganHere(conversation string) bool {
	return w.adapter.isNew != nil && w.adapter.isNew(conversation, w.args, w.started)
}

// storedTotals returns the totals to store for the conversation's next run.
func (w *Watcher) storedTotals(e ending) *objects.Usage {
	switch {
	case e.conversation == "" || w.adapter.resumeArgs == nil:
		return nil
	case e.meter.totals == nil && (w.beganHere(e.conversation) || !w.resumes() && !w.wrapped):
		// This first run reported no usage. Totals of zero let the next run
		// take the cost of both, so that the sum is right.
		return &objects.Usage{}
	}
	return e.meter.totals
}

// add raises a total, but not past the largest number that a record can hold.
func add(total *int64, counts ...int64) {
	for _, n := range counts {
		*total = min(*total+n, objects.MaxInteger)
	}
}

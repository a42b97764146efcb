package history

import (
	"slices"
	"time"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// agentBatch is small because a conversation is usually resumed soon after its
// previous run.
const agentBatch = 16

// AgentTotals returns what an agent's conversation had used in all at the end of
// its latest run. The conversation may go by any of the given digests. It searches
// the open sessions and the newest maxKeys requests, and returns nil if none of
// them has the totals.
//
// A session counts even if it failed, never closed or was revoked, because its
// tokens were spent all the same. Damage ends the search early and is not an
// error here: a run must not lose its receipt over a figure.
func AgentTotals(reader verify.Reader, conversations []objects.Digest, maxKeys int) *objects.Usage {
	tips, err := reader.Store.Tips()
	if err != nil {
		return nil
	}
	var found agentRun
	var searched int
	walk := Walk{
		Batch: agentBatch,
		Visit: func(batch []*verify.Evidence) {
			searched += len(batch)
			for _, evidence := range batch {
				for _, s := range evidence.Sessions {
					if run := runIn(s, conversations); run.replaces(found) {
						found = run
					}
				}
			}
		},
		Enough: func(horizon time.Time) bool {
			return searched >= maxKeys || found.usedAny() && !found.ended.Before(horizon)
		},
	}
	walk.Run(reader, tips)
	return found.totals
}

// An agentRun is a run that stored its conversation's totals, or else zero.
type agentRun struct {
	totals *objects.Usage
	ended  time.Time
}

func runIn(s *verify.Session, conversations []objects.Digest) agentRun {
	if s.Err != nil || s.Untrusted != nil {
		return agentRun{}
	}
	_, outcome := s.Journal.Outcome()
	agent := outcome.Ext.Agent()
	if agent.Totals == nil || !slices.Contains(conversations, agent.AgentSession) {
		return agentRun{}
	}
	return agentRun{totals: agent.Totals, ended: outcome.At.Time()}
}

func (r agentRun) usedAny() bool { return Value(r.totals) != objects.Usage{} }

// replaces prefers the later run. Totals of zero only mean that a run reported
// none, so any real figure is preferred to them.
func (r agentRun) replaces(other agentRun) bool {
	if r.usedAny() != other.usedAny() {
		return r.usedAny()
	}
	return r.ended.After(other.ended)
}

package attempt

import (
	"context"
	"errors"
	"slices"

	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// ErrNoReplay says that a request has to run, or to wait for one that does.
var ErrNoReplay = errors.New("there is nothing to replay")

// Replay is Do that returns ErrNoReplay, rather than start the work or wait.
func Replay(ctx context.Context, host session.Host, work Work, attempts Attempts) (session.Result, error) {
	c := &lifecycle{host: host, work: work, attempts: attempts, onlyReplays: true}
	return c.do(ctx)
}

// ReplayAll answers those of many requests for which all that it takes is to replay a
// receipt. It lists the refs once and takes no lock, so the answers are those of that
// moment. It suits only work whose replay has no Git state to prove. It passes over
// damage, which Do reports.
func ReplayAll(reader verify.Reader, asks []Ask, attempts Attempts) map[objects.Key]session.Result {
	var shards []objects.Shard
	var keys []string
	for _, ask := range asks {
		shards = append(shards, ask.Request.Key.Shard())
		keys = append(keys, string(ask.Request.Key))
	}
	slices.Sort(shards)
	tips, err := reader.Store.Tips(slices.Compact(shards)...)
	if err != nil {
		return nil
	}
	all, err := reader.Prefixes(tips, keys...)
	if err != nil {
		return nil
	}
	byPrefix := map[string][]*verify.Evidence{}
	for _, evidence := range all {
		prefix := evidence.Sessions[0].ID.Prefix()
		byPrefix[prefix] = append(byPrefix[prefix], evidence)
	}
	results := map[objects.Key]session.Result{}
	for _, ask := range asks {
		key := ask.Request.Key
		evidence := byPrefix[key.Prefix()]
		if len(evidence) != 1 || evidence[0].Key != key {
			continue
		}
		found := &lookup{ask: ask, judgement: verify.Judge(evidence[0])}
		c := &lifecycle{attempts: attempts, first: &firstLook{ended: endedSessions(evidence[0], nil)}}
		if decide(c.situation(found)) == replayReceipt {
			result := session.ResultOf(found.judgement.Session)
			result.Replayed = true
			results[key] = result
		}
	}
	return results
}

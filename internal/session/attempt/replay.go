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

// A Glance is what one look says of many requests.
type Glance struct {
	// Replays has the results of those for which all that it takes is to replay a receipt.
	Replays map[objects.Key]session.Result
	// Unknown has those of which there is no trace, so that they must run.
	Unknown map[objects.Key]bool
}

// ReplayAll lists the refs once and takes no lock, so its answers are those of that
// moment. It suits only work whose replay has no Git state to prove. It says nothing
// of a request that damage may concern, which Do reports.
func ReplayAll(reader verify.Reader, asks []Ask, attempts Attempts) Glance {
	var shards []objects.Shard
	var keys []string
	askOf := make(map[objects.Key]*Ask, len(asks))
	for i := range asks {
		key := asks[i].Request.Key
		shards, keys, askOf[key] = append(shards, key.Shard()), append(keys, string(key)), &asks[i]
	}
	slices.Sort(shards)
	tips, err := reader.Store.Tips(slices.Compact(shards)...)
	if err != nil {
		return Glance{}
	}
	g := Glance{Replays: map[objects.Key]session.Result{}, Unknown: map[objects.Key]bool{}}
	// Evidence whose key is damaged has only the start of one.
	withPrefix := map[string]int{}
	// The evidence is dropped as it comes, since thousands of sessions are large.
	err = reader.Each(tips, keys, func(e *verify.Evidence) {
		withPrefix[e.Sessions[0].ID.Prefix()]++
		if askOf[e.Key] == nil {
			return
		}
		found := &lookup{ask: *askOf[e.Key], judgement: verify.Judge(e)}
		c := &lifecycle{attempts: attempts, first: &firstLook{ended: endedSessions(e, nil)}}
		if decide(c.situation(found)) == replayReceipt {
			result := session.ResultOf(found.judgement.Session)
			result.Replayed = true
			g.Replays[e.Key] = result
		}
	})
	if err != nil {
		return Glance{}
	}
	for key := range askOf {
		if count := withPrefix[key.Prefix()]; count != 1 {
			delete(g.Replays, key)
			g.Unknown[key] = count == 0
		}
	}
	return g
}

package attempt

import (
	"context"
	"errors"

	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// ErrNoReplay says that a request has to run, or to wait for one that does.
var ErrNoReplay = errors.New("there is nothing to replay")

// Replay is Do that returns ErrNoReplay, rather than start the work or wait.
func Replay(ctx context.Context, host session.Host, work Work, attempts Attempts) (session.Result, error) {
	c := &call{host: host, work: work, attempts: attempts, onlyReplays: true}
	return c.do(ctx)
}

// ReplayAt answers a request from refs that were listed once for many, if all that
// it takes is to replay a receipt. It takes no lock, so the answer is that of the
// moment of the listing. It suits only work whose replay has no Git state to prove.
func ReplayAt(store *refs.Store, tips refs.Tips, ask Ask, attempts Attempts) (result session.Result, isReplay bool) {
	found := &lookup{reader: session.Reader(store, ask.Policy), ask: ask}
	evidence, unreadable := found.reader.Key(tips, ask.Request.Key)
	if unreadable != nil {
		return session.Result{}, false // Do reports that.
	}
	found.judgement = verify.Judge(evidence)
	c := &call{attempts: attempts, first: &firstLook{ended: endedSessions(evidence, nil)}}
	if decide(c.situation(found)) != replayReceipt {
		return session.Result{}, false
	}
	result = session.ResultOf(found.judgement.Session)
	result.Replayed = true
	return result, true
}

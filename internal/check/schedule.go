package check

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/objects"
)

// A schedule takes the jobs of one request to their ends.
type schedule struct {
	host    session.Host
	by      objects.Attribution
	crew    Crew
	request Request
	// jobs has each after its needs.
	jobs []*job
	// stop cancels the jobs that are left.
	stop context.CancelCauseFunc
}

func (s *schedule) run(ctx context.Context) {
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	s.describe()
	tallies := assignTallies(s.jobs)
	sources := s.sources()
	if left := len(s.unanswered()); left > 1 || left == 1 && len(sources) > 0 {
		s.replayAll()
	}
	if len(s.unanswered()) > 0 && len(sources) > 0 {
		defer s.request.askAhead()() // A check is likely to run.
		if s.fetchPasses(ctx, sources) {
			s.replayAll()
		}
	}
	if s.maySpread() {
		s.replayEach(ctx)
	}
	if s.maySpread() {
		s.sideBySide(ctx)
	} else {
		s.oneByOne(ctx)
	}
	for _, tally := range tallies {
		if wasCutShort := tally.open > 0; wasCutShort {
			s.sum(tally)
		}
	}
}

// maySpread reports whether several checks are left, and may run side by side.
func (s *schedule) maySpread() bool {
	return s.crew.Program != "" && s.crew.Jobs > 1 && len(s.unanswered()) > 1
}

func (s *schedule) unanswered() []*job {
	return slices.DeleteFunc(slices.Clone(s.jobs), func(j *job) bool { return j.state != mustRun })
}

// describe gives each job its work, or else the reason why it has none.
func (s *schedule) describe() {
	named := plan.NewNames(s.request.Named...)
	// Finding a reason may take a signature, and all members have the same one.
	reasons := map[*policy.Check]string{}
	for _, j := range s.jobs {
		j.result.Whose = s.request.Whose[j.check.Name]
		if definition := j.check.Definition; !named.Has(j.check) {
			if _, isKnown := reasons[definition]; !isKnown {
				reasons[definition] = ruledOut(*definition, s.request.Policy, s.host.Author)
			}
			j.result.Skipped = reasons[definition]
		}
		if j.result.Skipped != "" {
			j.result.Status = objects.Skipped
			j.state = answered
		} else if pass := s.request.passOf(j.check); pass != nil {
			j.result.Result = session.ResultOf(pass)
			j.result.Replayed = true
			j.state = answered
		} else if j.work, j.result.Err = newWork(s.host, s.by, s.request, j.check); j.result.Err != nil {
			j.state = answered
		}
	}
}

// replayAll answers the plain replays from one listing of the refs.
func (s *schedule) replayAll() {
	var asks []attempt.Ask
	for _, j := range s.unanswered() {
		if !s.request.Again[j.check.Key()] {
			asks = append(asks, j.work.ask)
		}
	}
	glance := attempt.ReplayAll(session.Reader(s.host.Store, s.request.Policy), asks, s.request.Attempts)
	for _, j := range s.unanswered() {
		j.isUnknown = glance.Unknown[j.work.ask.Request.Key]
		if result, isReplay := glance.Replays[j.work.ask.Request.Key]; isReplay {
			j.result.Result = result
			j.state = answered
		}
	}
}

// replayEach answers the other jobs that need no process of their own, such as
// those whose draft must first enter the ledger.
func (s *schedule) replayEach(ctx context.Context) {
	for _, j := range s.unanswered() {
		if j.isUnknown {
			continue
		}
		result, err := attempt.Replay(ctx, s.host, j.work, s.request.attemptsFor(j.check))
		if errors.Is(err, attempt.ErrNoReplay) {
			continue
		}
		j.result.Result = result
		j.result.Err = err
		j.state = answered
	}
}

// oneByOne runs the checks in this process, so that their output streams.
func (s *schedule) oneByOne(ctx context.Context) {
	announcer := NewAnnouncer(s.host.Notice)
	for _, j := range s.jobs {
		switch j.decide(context.Cause(ctx)) {
		case startJob:
			j.work.announce = func() { announcer.Announce(j.result, j.work.activity()) }
			j.result.Started = time.Now()
			j.result.Result, j.result.Err = j.work.do(ctx, s.host, s.request.attemptsFor(j.check))
			j.result.Took = time.Since(j.result.Started)
			s.end(j)
		case endJob:
			s.end(j)
		}
	}
}

// sideBySide runs the checks in child processes, as many at once as it may.
func (s *schedule) sideBySide(ctx context.Context) {
	done := make(chan *job)
	q := newQueue(s.jobs, s.crew.Jobs)
	var idle []*worker
	defer func() {
		for _, w := range idle {
			w.Close()
		}
	}()
	for {
		for j := q.next(); j != nil; j = q.next() {
			switch j.decide(context.Cause(ctx)) {
			case startJob:
				q.start(j)
				if s.crew.Started != nil {
					s.crew.Started(j.result, j.work.activity())
				}
				if len(idle) > 0 {
					j.worker, idle = idle[0], idle[1:]
				}
				go func() {
					s.runInChild(ctx, j)
					done <- j
				}()
			case endJob:
				s.end(j)
				q.finish(j)
			}
		}
		if q.isIdle() {
			return
		}
		finished := <-done
		s.end(finished)
		if finished.freesWorker {
			idle = append(idle, finished.worker)
		} else if finished.worker != nil {
			finished.worker.Close()
		}
		q.finish(finished)
	}
}

// end makes a job's result final, and reports it.
func (s *schedule) end(j *job) {
	j.state = ended
	if errors.Is(j.result.Err, errFailFast) {
		j.result.Err = objects.Refuse(objects.Cancelled, "%w", errFailFast).
			Then("make that one pass, or leave out --fail-fast")
	}
	if s.request.FailFast && !j.result.Met() {
		s.stop(errFailFast)
	}
	j.result.Unseen = unseen(s.host.Store.Repo, j.check, j.result)
	j.result.Tallied = j.tally != nil && j.tally.add(j.result)
	var output io.Reader
	if j.worker != nil {
		output = j.worker.Output()
	}
	if s.crew.Ended != nil {
		s.crew.Ended(j.result, output)
	}
	if j.tally != nil && j.tally.open == 0 {
		s.sum(j.tally)
	}
}

func (s *schedule) sum(tally *Tally) {
	if s.crew.Summed != nil {
		slices.Sort(tally.Ran)
		s.crew.Summed(*tally)
	}
}

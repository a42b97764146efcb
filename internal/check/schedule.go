package check

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/objects"
)

// A job is one check on its way to a result.
type job struct {
	check policy.Check
	state state
	work  *work
	// result is final once the job has ended.
	result Result
	// output has what the check printed, if it ran in a child process.
	output *os.File
}

type state int

const (
	// mustRun is a job that has not started, and may have nothing to replay.
	mustRun state = iota
	// answered is a job that has its result, and waits only for its needs.
	answered
	running
	ended
)

// A schedule takes the jobs of one request to their ends. Each comes after its needs.
type schedule struct {
	host    session.Host
	by      objects.Attribution
	crew    Crew
	request Request
	jobs    []*job
	// stop cancels the jobs that are left.
	stop context.CancelCauseFunc
}

// errFailFast is the cause of the cancelling that --fail-fast asks for.
var errFailFast = errors.New("another check did not pass")

func (s *schedule) run(ctx context.Context) {
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	for _, j := range s.jobs {
		s.describe(j)
	}
	if len(s.unanswered()) > 1 {
		s.replayAll()
	}
	if len(s.unanswered()) > 1 && s.maySpread() {
		s.replayEach(ctx)
	}
	if len(s.unanswered()) > 1 && s.maySpread() {
		s.sideBySide(ctx)
	} else {
		s.oneByOne(ctx)
	}
}

// maySpread reports whether checks may run side by side.
func (s *schedule) maySpread() bool {
	return s.crew.Program != "" && s.crew.Jobs > 1
}

func (s *schedule) unanswered() []*job {
	return slices.DeleteFunc(slices.Clone(s.jobs), func(j *job) bool { return j.state != mustRun })
}

// describe gives a job its work, or else the reason why it has none.
func (s *schedule) describe(j *job) {
	j.result.Name = j.check.Name
	if !slices.Contains(s.request.Named, j.check.Name) {
		j.result.Skipped = ruledOut(j.check, s.request.Policy, s.host.Author)
	}
	if j.result.Skipped != "" {
		j.result.Status = objects.Skipped
		j.state = answered
		return
	}
	if j.work, j.result.Err = newWork(s.host, s.by, s.request, j.check); j.result.Err != nil {
		j.state = answered
	}
}

// replayAll answers the plain replays from one listing of the refs.
func (s *schedule) replayAll() {
	var asks []attempt.Ask
	for _, j := range s.unanswered() {
		asks = append(asks, j.work.ask)
	}
	results := attempt.ReplayAll(session.Reader(s.host.Store, s.request.Policy), asks, s.request.Attempts)
	for _, j := range s.unanswered() {
		if result, isReplay := results[j.work.ask.Request.Key]; isReplay {
			j.result.Result = result
			j.state = answered
		}
	}
}

// replayEach answers the other jobs that need no process of their own, such as
// those whose draft must first enter the ledger.
func (s *schedule) replayEach(ctx context.Context) {
	for _, j := range s.unanswered() {
		result, err := attempt.Replay(ctx, s.host, j.work, s.request.Attempts)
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
	for _, j := range s.jobs {
		if !s.isReady(ctx, j) {
			continue
		}
		j.result.Started = time.Now()
		j.result.Result, j.result.Err = j.work.do(ctx, s.host, s.request.Attempts)
		j.result.Took = time.Since(j.result.Started)
		s.end(j)
	}
}

// sideBySide runs each check in a child process, as many at once as it may.
func (s *schedule) sideBySide(ctx context.Context) {
	done := make(chan *job)
	var active []*job
	for {
		for _, j := range s.jobs {
			if !s.isReady(ctx, j) || !s.hasRoom(active, j) {
				continue
			}
			j.state = running
			active = append(active, j)
			if s.crew.Started != nil {
				s.crew.Started(j.check.Name)
			}
			go func() {
				s.runInChild(ctx, j)
				done <- j
			}()
		}
		if len(active) == 0 {
			return
		}
		finished := <-done
		active = slices.DeleteFunc(active, func(j *job) bool { return j == finished })
		s.end(finished)
	}
}

func (s *schedule) hasRoom(active []*job, next *job) bool {
	if len(active) == 0 {
		return true
	}
	return len(active) < s.crew.Jobs && !next.check.Exclusive && !active[0].check.Exclusive
}

// isReady reports whether a job can be run now. It ends one that never has to be.
func (s *schedule) isReady(ctx context.Context, j *job) bool {
	cause := context.Cause(ctx)
	wasSignalled := cause != nil && !errors.Is(cause, errFailFast)
	if j.state == running || j.state == ended || wasSignalled {
		return false
	}
	unmet, mustWait := s.needsOf(j)
	switch {
	case j.result.Skipped != "": // Its needs do not matter.
	case mustWait:
		return false
	case unmet != "":
		j.result = Result{Name: j.check.Name, Err: objects.Refuse(objects.DependencyUnmet, "it needs the check %s, which did not pass", unmet).
			Then("make %s pass", unmet)}
	case j.state == answered: // Even --fail-fast leaves it its result.
	case cause != nil:
		j.result.Err = cause
	default:
		return true
	}
	s.end(j)
	return false
}

// needsOf names a need that has not passed, or says that one has not ended yet.
func (s *schedule) needsOf(j *job) (unmet string, mustWait bool) {
	for _, other := range s.jobs {
		switch {
		case !slices.Contains(j.check.Needs, other.check.Name) || slices.Contains(s.request.Waived, other.check.Name):
		case other.state != ended:
			mustWait = true
		case !other.result.Met():
			return other.check.Name, false
		}
	}
	return "", mustWait
}

// end makes a job's result final, and reports it.
func (s *schedule) end(j *job) {
	j.state = ended
	j.result.Narrowed = len(j.check.Paths) > 0
	if errors.Is(j.result.Err, errFailFast) {
		j.result.Err = objects.Refuse(objects.Cancelled, "%w", errFailFast).Then("make that one pass, or leave out --fail-fast")
	}
	if s.request.FailFast && !j.result.Met() {
		s.stop(errFailFast)
	}
	var output io.Reader
	if j.output != nil {
		defer j.output.Close()
		output = io.NewSectionReader(j.output, 0, math.MaxInt64)
	}
	if s.crew.Ended != nil {
		s.crew.Ended(j.result, output)
	}
}

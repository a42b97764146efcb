package check

import (
	"errors"
	"slices"

	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/objects"
)

// A job is one check on its way to a result.
type job struct {
	check *plan.Check
	// needs are the jobs that must end first, and neededBy those that wait for this one.
	needs, neededBy []*job
	state           state
	work            *work
	// isUnknown is set if its key had no session, and so nothing to replay.
	isUnknown bool
	// tally is nil unless other members of its check are among the jobs.
	tally *Tally
	// result is final once the job has ended.
	result Result
	// worker has what the check printed, if it ran in a child process.
	worker *worker
	// freesWorker is set if that may go on to another job.
	freesWorker bool
}

type state int

const (
	// mustRun is a job that may have nothing to replay.
	mustRun state = iota
	// answered is a job that has its result, and waits only for its needs.
	answered
	ended
)

// newJobs makes a job of each check, and of all that they need and that is not
// waived. Each comes after its needs.
func newJobs(checks []*plan.Check, waived []string) (jobs []*job) {
	isWaived := plan.NewNames(waived...).Has
	jobOf := map[*plan.Check]*job{}
	for _, check := range plan.WithNeeds(checks, isWaived) {
		j := &job{check: check, result: Result{Name: check.Name, Member: check.Folder}}
		for _, need := range check.Needs {
			if !isWaived(need) {
				j.needs = append(j.needs, jobOf[need])
				jobOf[need].neededBy = append(jobOf[need].neededBy, j)
			}
		}
		jobOf[check] = j
		jobs = append(jobs, j)
	}
	return jobs
}

// errFailFast is the cause of the cancelling that --fail-fast asks for.
var errFailFast = errors.New("another check did not pass")

// A step is what becomes of a job whose needs have ended.
type step string

const (
	startJob step = "start it"
	endJob   step = "end it with the result that it has"
	dropJob  step = "leave it without a result"
)

// decide picks the step, and gives a job that is to end its result. stopped is why
// the request was cancelled, or nil.
func (j *job) decide(stopped error) step {
	unmet := slices.IndexFunc(j.needs, func(need *job) bool { return !need.result.Met() })
	switch {
	case stopped != nil && !errors.Is(stopped, errFailFast):
		return dropJob
	case j.result.Skipped != "": // Its needs do not matter.
	case unmet >= 0:
		name := j.needs[unmet].check.Name
		refusal := objects.Refuse(objects.DependencyUnmet, "it needs the check %s, which did not pass", name).
			Then("make %s pass", name)
		j.result = Result{Name: j.check.Name, Member: j.check.Folder, Err: refusal}
	case j.state == answered: // Even --fail-fast leaves it its result.
	case stopped != nil:
		j.result.Err = stopped
	case j.tally != nil && j.tally.setupFailure != nil: // It would run the same setup on the same files.
		j.result.Err = j.tally.setupFailure
	default:
		return startJob
	}
	return endJob
}

// A queue says which job's turn it is, when several may run at once.
type queue struct {
	room int
	// waiting counts each job's needs that have not ended.
	waiting map[*job]int
	// Once that is 0, a job is in one of these until its turn.
	answered, mustRun []*job
	active            []*job
}

func newQueue(jobs []*job, room int) *queue {
	q := &queue{room: room, waiting: make(map[*job]int, len(jobs))}
	for _, j := range jobs {
		if q.waiting[j] = len(j.needs); len(j.needs) == 0 {
			q.add(j)
		}
	}
	return q
}

func (q *queue) add(j *job) {
	if j.state == answered {
		q.answered = append(q.answered, j)
	} else {
		q.mustRun = append(q.mustRun, j)
	}
}

// next takes out a job that needs no room or has some. It returns nil if there is none.
func (q *queue) next() (j *job) {
	if len(q.answered) > 0 {
		j, q.answered = q.answered[0], q.answered[1:]
		return j
	}
	if !q.isIdle() && (len(q.active) >= q.room || q.active[0].check.Exclusive) {
		return nil
	}
	i := slices.IndexFunc(q.mustRun, func(j *job) bool { return q.isIdle() || !j.check.Exclusive })
	if i < 0 {
		return nil
	}
	j = q.mustRun[i]
	q.mustRun = slices.Delete(q.mustRun, i, i+1)
	return j
}

func (q *queue) start(j *job) { q.active = append(q.active, j) }

// finish frees the room of a job that has ended, and the jobs that waited only for it.
func (q *queue) finish(j *job) {
	q.active = slices.DeleteFunc(q.active, func(other *job) bool { return other == j })
	for _, dependent := range j.neededBy {
		if q.waiting[dependent]--; q.waiting[dependent] == 0 {
			q.add(dependent)
		}
	}
}

func (q *queue) isIdle() bool { return len(q.active) == 0 }

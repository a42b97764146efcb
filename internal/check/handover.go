package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/check/outputs"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
)

// A handover gets the outputs of checks out of the cache, and makes those that it lacks.
type handover struct {
	site Site
	host session.Host
	// open holds those that have been verified.
	open map[outputs.Name]outputs.Share
}

func newHandover(site Site, host session.Host) handover {
	host.Stdout = host.Stderr // What a need prints is not the result of the check that wants it.
	return handover{site: site, host: host, open: map[outputs.Name]outputs.Share{}}
}

func (h handover) close() {
	for _, share := range h.open {
		share.Archive.Close()
	}
}

// given returns the outputs that a check starts with.
func (h handover) given(ctx context.Context, check *plan.Check) (shares []outputs.Share, err error) {
	for _, need := range check.Suppliers() {
		share, err := h.share(ctx, need, objects.Succeeded)
		if lack, isLack := errors.AsType[*lackedOutputs](err); isLack {
			return nil, lack.refuse(objects.DependencyUnmet, "it needs the outputs of the check "+lack.check)
		}
		if err != nil {
			return nil, err
		}
		shares = append(shares, share)
	}
	return shares, nil
}

// share returns the outputs of a run of the check that ended so.
func (h handover) share(ctx context.Context, check *plan.Check, status objects.Status) (outputs.Share, error) {
	name := outputs.NameOf(check.Key(), status)
	if share, isOpen := h.open[name]; isOpen {
		return share, nil
	}
	paths, err := h.site.untracked(check, "outputs", check.Outputs)
	if err != nil {
		return outputs.Share{}, err
	}
	archive, err := h.find(ctx, check, status)
	if err != nil {
		return outputs.Share{}, err
	}
	h.open[name] = outputs.Share{Archive: archive, Paths: paths}
	return h.open[name], nil
}

// find opens the outputs of a run of the check that ended so, and runs it again if there are none.
func (h handover) find(ctx context.Context, check *plan.Check, status objects.Status) (*outputs.Archive, error) {
	name := outputs.NameOf(check.Key(), status)
	if archive := outputs.Open(h.site.Cache, name); archive != nil {
		return archive, nil
	}
	// Its own needs come first, so that no process waits for one lock while it holds another.
	if _, err := h.given(ctx, check); err != nil {
		return nil, err
	}
	unlock, err := h.site.Cache.LockOutputs(ctx, string(name))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if archive := outputs.Open(h.site.Cache, name); archive != nil {
		return archive, nil // Another check has made them meanwhile.
	}
	h.host.Notice.Say("check %s: running for its outputs, which this machine lacks", check.Name)
	outcome, err := Commands{host: h.host, check: check}.runBy(ctx, h)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, &lackedOutputs{check.Name, objects.AsRefusal(err)}
	case status == objects.Succeeded && outcome.End.Failure != nil:
		ending := explain.Outcome(objects.Failed, outcome.End.ExitCode, outcome.End.Failure)
		return nil, &lackedOutputs{check.Name, objects.Refuse(objects.CheckFailed, "it ended as %s", ending).
			Then("mend what it printed above, which may be a fault of this machine, and try again")}
	}
	if archive := outputs.Open(h.site.Cache, outputs.NameOf(check.Key(), statusOf(outcome))); archive != nil {
		return archive, nil
	}
	return nil, objects.Refuse(objects.WriteFailed, "the new outputs of the check %s are gone already", check.Name).
		Then("try again; if that fails too, give the cache more room: git config --global pncc.cache-size SIZE")
}

// lackedOutputs says that a check could not make its outputs again.
type lackedOutputs struct {
	check string
	why   *objects.Refusal
}

func (e *lackedOutputs) Error() string { return e.check + ": " + e.why.Error() }

func (e *lackedOutputs) refuse(code objects.Code, want string) *objects.Refusal {
	refusal := *e.why
	refusal.Code = code
	refusal.Cause = fmt.Sprintf("%s, which could not make them again: %s", want, e.why.Cause)
	return refusal.Because(e.why)
}

func statusOf(o session.Outcome) objects.Status {
	if o.End.Failure != nil {
		return objects.Failed
	}
	return objects.Succeeded
}

// untracked returns the paths that a key of the policy gives for a check. One list
// serves all members, so a member that tracks files at such a path only goes without it.
func (s Site) untracked(check *plan.Check, key string, paths []policy.Path) ([]string, error) {
	if check.Folder != "" {
		return checkout.Untracked(s.Repo, s.Commit.Tree, paths)
	}
	return policy.Patterns(paths), checkout.RequireIgnored(s.Repo, s.Commit.Tree, key, paths)
}

// saveOutputs puts what a check has left in the cache.
func (s Site) saveOutputs(check *plan.Check, co *checkout.Checkout, status objects.Status) error {
	if len(check.Outputs) == 0 {
		return nil
	}
	paths, err := s.untracked(check, "outputs", check.Outputs)
	if err != nil {
		return err
	}
	from := outputs.Source{Top: co.Dir, Paths: paths, Keep: policy.Patterns(check.Keep), Intact: co.Intact}
	return outputs.Save(s.Cache, outputs.NameOf(check.Key(), status), from)
}

// hasOutputs reports whether the cache has those of a run of the check that ended so.
func (s Site) hasOutputs(check *plan.Check, status objects.Status) bool {
	archive := outputs.Open(s.Cache, outputs.NameOf(check.Key(), status))
	if archive != nil {
		archive.Close()
	}
	return archive != nil
}

// lockMode says how a check keeps others away. It may first have to run a need that must run alone.
func (s Site) lockMode(check *plan.Check) lock.Mode {
	mustRunAlone := func(need *plan.Check) bool { return need.Exclusive && !s.hasOutputs(need, objects.Succeeded) }
	if check.Exclusive || slices.ContainsFunc(check.Suppliers(), mustRunAlone) {
		return lock.Exclusive
	}
	return lock.Shared
}

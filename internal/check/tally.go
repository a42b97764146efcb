package check

import (
	"errors"
	"slices"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

// A Tally sums up those members of one check about which there is little to say, so
// that four hundred read like one. Its lists have the checks' full names.
type Tally struct {
	Name string
	// Ran and Replayed have passed.
	Ran      []string
	Replayed int
	// Skipped counts those that were skipped, all for this Reason.
	Skipped int
	Reason  string
	// Repeats were refused with a code that an earlier member has already shown.
	Repeats []Repeat

	// open counts the members that have not ended.
	open int
	// setupFailure is why the setup that they share has failed, if it has.
	setupFailure error
}

// A Repeat is the members that were refused with one code, but for the first.
type Repeat struct {
	Code  objects.Code
	Names []string
}

// assignTallies gives the same tally to the jobs of one check's members, if there are several.
func assignTallies(jobs []*job) (tallies []*Tally) {
	members := map[*policy.Check][]*job{}
	for _, j := range jobs {
		members[j.check.Definition] = append(members[j.check.Definition], j)
	}
	for _, first := range jobs {
		if all := members[first.check.Definition]; len(all) > 1 && first.tally == nil {
			tallies = append(tallies, &Tally{Name: first.check.Definition.Name, open: len(all)})
			for _, j := range all {
				j.tally = tallies[len(tallies)-1]
			}
		}
	}
	return tallies
}

// add takes in a member's result, and reports whether the tally says all about it.
func (t *Tally) add(r Result) (isCovered bool) {
	t.open--
	if errors.Is(r.Err, objects.SetupFailed) {
		t.setupFailure = r.Err
	}
	switch {
	case r.Err != nil:
		return t.addRefusal(objects.AsRefusal(r.Err).Code, r.Name)
	case r.Status == objects.Skipped:
		t.Skipped++
		t.Reason = r.Skipped
	case r.Status != objects.Succeeded || r.Unproven != nil:
		return false
	case r.Replayed:
		t.Replayed++
	default:
		t.Ran = append(t.Ran, r.Name)
	}
	return true
}

func (t *Tally) addRefusal(code objects.Code, name string) (isRepeat bool) {
	i := slices.IndexFunc(t.Repeats, func(r Repeat) bool { return r.Code == code })
	if i < 0 {
		t.Repeats = append(t.Repeats, Repeat{Code: code})
		return false
	}
	t.Repeats[i].Names = append(t.Repeats[i].Names, name)
	return true
}

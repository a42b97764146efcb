package exchange

import (
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// Refusal describes a push that failed for a cause other than a lost race.
func (r *Remote) Refusal(p git.Push) *objects.Refusal {
	if len(p.Rejected) == 0 {
		const cause = "%s can be read but took no push: it is read-only, or this login may not write"
		return objects.Refuse(objects.RemoteRefused, cause, r.Name).With(p.Said).
			Then("get write access, then git pncc push")
	}
	name := slices.Min(slices.Collect(maps.Keys(p.Rejected)))
	rejection := p.Rejected[name]
	if !rejection.ByServer {
		const cause = "%s shows another %s to a push than to a fetch: %s"
		return objects.Refuse(objects.RemoteRefused, cause, r.Name, name, rejection.Reason).
			Then("make sure that it fetches from and pushes to one repository, which does not hide refs/pncc/")
	}
	advice := "have the server accept refs under refs/pncc/ from this login"
	if strings.Contains(p.Said, string(objects.FormatTooNew)) {
		advice = "upgrade git-pncc on the server, whose hook cannot read these records"
	}
	return objects.Refuse(objects.RemoteRefused, "%s refused %s: %s", r.Name, name, rejection.Reason).
		With(p.Said).Then("%s, then git pncc push", advice)
}

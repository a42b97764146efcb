package doctor

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// refspecs finds the settings by which a plain fetch or push would touch our refs.
func (e *examination) refspecs() error {
	const session = "0000000000000000-00000000"
	ledger := refs.Ledger("00")
	private := []string{refs.Kept.Ref(session), refs.Salvage.Ref(session), refs.Checkpoint.Ref(session)}
	for _, s := range e.repo.Config {
		if !strings.HasPrefix(s.Key, "remote.") {
			continue
		}
		spec, forced := strings.CutPrefix(s.Value, "+")
		source, destination, _ := strings.Cut(spec, ":")
		excluded := func(ref string) bool {
			return slices.ContainsFunc(e.repo.Config.All(s.Key), func(other string) bool {
				return strings.HasPrefix(other, "^") && covers(other[1:], ref)
			})
		}
		sent := func(ref string) bool { return covers(source, ref) && !excluded(ref) }
		unset := "git config --fixed-value --unset-all " + text.Shell(s.Key) +
			" " + text.Shell(s.Value) + ", and exchange receipts with git pncc sync"
		switch path.Ext(s.Key) {
		case ".fetch":
			if covers(destination, ledger) && !excluded(ledger) {
				level := Warning
				if forced || e.prunes(strings.TrimSuffix(s.Key, ".fetch")) {
					level = Problem
				}
				e.say(level, "%s = %s lets a fetch that prunes or is forced delete receipts that were never pushed",
					s.Key, s.Value).then("%s", unset)
			}
		case ".push":
			if slices.ContainsFunc(private, sent) {
				e.say(Problem, "%s = %s makes git push send kept output, arguments or partial work", s.Key, s.Value).
					then("%s", unset)
			} else if forced && sent(ledger) {
				e.say(Problem, "%s = %s makes git push overwrite the receipts of others", s.Key, s.Value).
					then("%s", unset)
			}
		case ".mirror":
			if mirror, _ := git.ParseBool(s.Value); mirror {
				e.say(Problem,
					"%s makes git push send kept output, arguments and partial work, and delete the receipts of others",
					s.Key).then("%s", unset)
			}
		}
	}
	return e.otherwise("no plain fetch or push can delete or leak receipts")
}

// covers reports whether one side of a refspec matches a ref.
func covers(pattern, ref string) bool {
	matched, _ := regexp.MatchString("^"+strings.Replace(regexp.QuoteMeta(pattern), `\*`, ".*", 1)+"$", ref)
	return matched
}

func (e *examination) prunes(section string) bool {
	prunes, _ := git.ParseBool(cmp.Or(e.repo.Config.Get(section+".prune"), e.repo.Config.Get("fetch.prune")))
	return prunes
}

// sharing compares the ledger with what the remotes held when they were last seen.
func (e *examination) sharing() error {
	listed, err := e.repo.Refs(refs.LedgerPrefix, refs.RemotesPrefix)
	if err != nil {
		return err
	}
	unpushed := refs.ShardsOf(listed, refs.LedgerPrefix)
	empty := len(unpushed) == 0
	for name, seen := range listed {
		if strings.HasPrefix(name, refs.RemotesPrefix) {
			maps.DeleteFunc(unpushed, func(_ objects.Shard, tip objects.ID) bool { return tip == seen })
		}
	}
	remote := slices.ContainsFunc(e.repo.Config, func(s git.Setting) bool {
		return strings.HasPrefix(s.Key, "remote.") && strings.HasSuffix(s.Key, ".url")
	})
	switch {
	case !remote && (empty || len(unpushed) > 0):
		e.say(OK, "there is no remote to share receipts with")
	case empty:
		e.say(Note, "there are no shared receipts here, and a plain clone brings none").then("git pncc fetch")
	case len(unpushed) > 0:
		e.say(Warning, "some receipts may be on no remote yet").then("git pncc push")
	}
	return e.otherwise("every receipt has been pushed")
}

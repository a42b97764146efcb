package doctor

import (
	"os"
	"strings"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/check/saved"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/text"
)

func (e *examination) cache() error {
	dir, err := settings.Cache(e.repo)
	if err != nil {
		return err
	}
	if fault := settings.CacheFault(e.repo); fault != nil {
		e.refused(Warning, fault)
	}
	limit, err := settings.CacheSize(e.repo.Config)
	if err != nil {
		return err
	}
	if size := dir.Size(); size > limit {
		const message = "%s holds %s, and its limit is %s; the next check removes what was used least recently"
		e.say(Warning, message, dir.Root(), size, limit).then("git config --global pncc.cache-size SIZE")
	} else {
		e.say(OK, "%s holds %s of %s", dir.Root(), size, limit)
	}
	if strings.Contains(dir.Root(), "/.") {
		e.say(Note, "checks run below a hidden folder, from which some tools, such as Express 5, serve no file").
			then("if a check fails for that: git config --global pncc.cache ~/pncc-cache")
	}
	for _, found := range checkout.FoundAbove(dir.Root()) {
		e.say(Warning, "checks whose tools would find %s by looking upwards are refused", found).
			then("%s", checkout.AdviceOnWhatIsAbove())
	}
	if entries, _ := os.ReadDir(saved.Dir(e.repo.CommonDir)); len(entries) > 0 {
		e.say(Note, "checks have left %s, of their own changes or of files that they overwrote",
			text.Count(len(entries), "backup")).
			then("take what you need from %s, and delete it", text.Shell(saved.Dir(e.repo.CommonDir)))
	}
	return nil
}

package git

import (
	"testing"

	"example.com/git-pncc/objects"
)

// plainPatchID is how the first release identified the change of HEAD.
const plainPatchID = `git diff-tree -p -U0 --no-renames --full-index HEAD~ HEAD | git patch-id --verbatim | ` +
	`cut -d' ' -f1`

func TestPatchIDsThatWereStoredUnderAttributesStillMatch(t *testing.T) {
	for name, c := range map[string]struct {
		setup    string
		onServer bool
	}{
		"committed": {`echo '*.lock -diff' >.gitattributes; git add .; git commit -qm Attributes`, true},
		"local":     {`mkdir -p .git/info; echo '*.lock -diff' >.git/info/attributes`, false},
		"global": {`echo '*.lock binary' >~/attributes; git config --global core.attributesFile ~/attributes`,
			false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sh(c.setup + "; echo one >a.lock; git add .; git commit -qm Lock; git clone -q --bare . ../server")
			server := fixture{t, f.dir + "/../server"}
			span := Span{Base: objects.ID(f.sh("git rev-parse HEAD~")), Tip: objects.ID(f.sh("git rev-parse HEAD"))}
			stored := objects.ID(f.sh(plainPatchID))
			everywhere := objects.ID(server.sh("export HOME=/nowhere GIT_ATTR_SOURCE=$(git mktree </dev/null); " +
				plainPatchID))
			if stored == everywhere {
				t.Fatal("the attributes changed nothing")
			}
			repo := f.open()
			if ids, err := repo.PatchIDs([]Span{span}); err != nil || ids[span.Tip] != everywhere {
				t.Errorf("got %v, %v; want %s", ids, err, everywhere)
			}
			requireMatch(t, repo, span, everywhere, true)
			requireMatch(t, repo, span, stored, true)
			requireMatch(t, repo, span, span.Tip, false)
			if c.onServer {
				requireMatch(t, server.open(), span, stored, true)
			}
		})
	}
}

func requireMatch(t *testing.T, repo *Repo, span Span, recorded objects.ID, want bool) {
	t.Helper()
	if matches, err := repo.MatchPatches(map[Span]objects.ID{span: recorded}); err != nil || matches[span] != want {
		t.Errorf("in %s, %s: got %t, %v; want %t", repo.GitDir, recorded, matches[span], err, want)
	}
}

func TestPatchIDsInAPartialClone(t *testing.T) {
	f := newFixture(t)
	f.sh(`echo more >>README; git commit -qam More; git config uploadpack.allowFilter true
		git clone -q --no-checkout --filter=blob:none "file://$PWD" ../partial`)
	span := Span{Base: objects.ID(f.sh("git rev-parse HEAD~")), Tip: objects.ID(f.sh("git rev-parse HEAD"))}
	requireMatch(t, fixture{t, f.dir + "/../partial"}.open(), span, objects.ID(f.sh(plainPatchID)), true)
}

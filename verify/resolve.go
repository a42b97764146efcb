package verify

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A Target is what a user's REF names.
type Target struct {
	Evidence *Evidence
	Judgement
	// Named is the session that REF names, or for a request the one that its
	// verdict is about.
	Named *Session
	// Request is set if REF names a request, with all its attempts.
	Request bool
}

const (
	shortestPrefix = 4 // Git's own minimum for an abbreviation
	shortID        = 8 // the length at which we print a receipt's id
)

// Resolve finds what ref names: a request by its id or key, or a session by
// its id or a prefix of it, its queue id, its receipt's blob, a commit whose
// message names it or, failing all that, the name of a check.
func (r Reader) Resolve(ref string) (Target, error) {
	if ref == "" {
		return Target{}, objects.Refuse(objects.BadUsage, "REF is empty").Then("git pncc log")
	}
	// A session's whole id always means that session, even if a request has
	// taken it for its own id: every next step that we print relies on it.
	if objects.SessionID(ref).Valid() {
		if found, err := r.resolveSessions(ref); err != nil {
			return Target{}, err
		} else if len(found) > 0 {
			return found[0], nil
		}
	}
	keys := []objects.Key{objects.DeriveKey(objects.Run, ref, "", "")}
	if objects.Key(ref).Valid() {
		keys = slices.Insert(keys, 0, objects.Key(ref))
	}
	for _, key := range keys {
		if target, err := r.resolveKey(key); err != nil || target.Named != nil {
			return target, err
		}
	}
	prefixes, err := r.sessionPrefixes(ref)
	if err != nil {
		return Target{}, err
	}
	matches := map[string]Target{}
	for _, prefix := range lists.Set(prefixes) {
		found, err := r.resolveSessions(prefix)
		if err != nil {
			return Target{}, err
		}
		for _, target := range found {
			matches[string(target.Named.ID)] = target
		}
	}
	ids := slices.Sorted(maps.Keys(matches))
	switch len(matches) {
	case 0:
		if _, isObject := r.Store.Repo.Lookup(ref); !isObject {
			if target, err := r.resolveCheck(ref); err != nil || target.Named != nil {
				return target, err
			}
		}
		return Target{}, r.notFound(ref)
	case 1:
		return matches[ids[0]], nil
	}
	return Target{}, objects.Refuse(objects.RefAmbiguous, "%q names %d records", ref, len(ids)).With(text.List(ids)).
		Then("give one of these ids")
}

func (r Reader) resolveKey(key objects.Key) (Target, error) {
	evidence, _, err := r.KeyNow(key, key.Shard())
	if err != nil {
		return Target{}, err
	}
	target := Target{Evidence: evidence, Judgement: Judge(evidence), Request: true}
	target.Named = target.Session
	if target.Named == nil && len(evidence.Sessions) > 0 {
		target.Named = evidence.Sessions[len(evidence.Sessions)-1]
	}
	return target, nil
}

// sessionPrefixes lists the starts of the session ids that ref could mean.
func (r Reader) sessionPrefixes(ref string) ([]string, error) {
	const model = "0000000000000000-00000000"
	var prefixes []string
	if len(ref) >= shortestPrefix && len(ref) <= len(model) && objects.SessionID(ref+model[len(ref):]).Valid() {
		prefixes = append(prefixes, ref)
	}
	if queue := objects.QueueID(ref); queue.Valid() {
		return r.search(func(s *Session) bool { return s.Journal.Find(objects.Queued).Data.Queue == queue })
	}
	object, found := r.Store.Repo.Peel(ref)
	if found && object.Type == plumbing.BlobObject {
		var receipt objects.Receipt
		// The error does not matter, because a damaged receipt may still name its session.
		_ = objects.Decode(object.Data, &receipt)
		if receipt.Session.Valid() {
			prefixes = append(prefixes, string(receipt.Session))
		}
	} else if commit, err := object.Commit(); err == nil {
		for _, id := range commit.Message.Sessions() {
			prefixes = append(prefixes, string(id))
		}
	}
	return prefixes, nil
}

// search reads the whole ledger for the wanted sessions. If it finds none, it
// returns any damage that it met, because that may be what hides them.
func (r Reader) search(wanted func(*Session) bool) ([]string, error) {
	tips, err := r.Store.Tips()
	if err != nil {
		return nil, err
	}
	var sessions []string
	var damage []error
	unreadable := r.Scan(tips, func(batch []*Evidence, _ float64) {
		for _, e := range batch {
			for _, s := range e.Sessions {
				if wanted(s) {
					sessions = append(sessions, string(s.ID))
				} else if s.Verdict() == Invalid {
					damage = append(damage, s.Refusal())
				}
			}
		}
	})
	damage = append(damage, unreadable...)
	if len(sessions) == 0 && len(damage) > 0 {
		return nil, damage[0]
	}
	return sessions, nil
}

// notFound refuses a ref that names nothing. Git calls a damaged object
// missing, so for what may be a receipt's id, damage is looked for first.
func (r Reader) notFound(ref string) error {
	id := objects.ID(ref)
	if id.Valid() || len(ref) == shortID && strings.Trim(ref, "0123456789abcdef") == "" {
		if _, readable := r.Store.Repo.Lookup(ref); !readable {
			if _, err := r.search(func(*Session) bool { return false }); err != nil {
				damage := objects.AsRefusal(err)
				return objects.Refuse(damage.Code,
					"%s is no receipt that can be read, and there is damage: %s", id.Short(), damage.Cause).
					With(damage.Detail).Then("%s", damage.Next)
			}
		}
	}
	if r.Policy != nil {
		if check, isDefined := r.Policy.Rules.Check(ref); isDefined && check.Each != "" && check.Name == ref {
			return objects.Refuse(objects.NotFound, "check %q has no result of its own, but one for each member", ref).
				Then("name one as %[1]s:FOLDER; git pncc inspect %[1]s lists them", ref)
		} else if isDefined {
			return objects.Refuse(objects.NotFound, "check %q has no result here", ref).
				Then("git pncc check %s", text.Shell(ref))
		}
	}
	return objects.Refuse(objects.NotFound, "%q names no check, run or receipt here", ref).
		Then("git pncc log; if it ran elsewhere, git pncc fetch")
}

func (r Reader) resolveSessions(prefix string) ([]Target, error) {
	tips, err := r.Store.Tips(objects.Shard(prefix[:2]))
	if err != nil {
		return nil, err
	}
	keyPrefix, _, _ := strings.Cut(prefix, "-")
	found, err := r.Prefixes(tips, keyPrefix)
	var targets []Target
	for _, e := range found {
		for _, s := range e.Sessions {
			if strings.HasPrefix(string(s.ID), prefix) {
				targets = append(targets, Target{Evidence: e, Judgement: Judge(e), Named: s})
			}
		}
	}
	return targets, err
}

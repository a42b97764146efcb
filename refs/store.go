package refs

import (
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
)

// A Store is the refs/pncc namespace of one repository. It caches nothing, so
// it sees at once whatever a plain "git fetch" brings.
type Store struct {
	Repo *git.Repo

	reader  *git.Reader
	writer  *git.Writer
	updater *git.Updater
	// updating is held by whichever of our processes is updating a ref.
	updating *lock.Lock
	// lookedUp, if set, collects the shard of each key that is looked up.
	lookedUp *shardSet
}

// NewStore returns the store of repo.
func NewStore(repo *git.Repo) *Store {
	return &Store{Repo: repo, reader: repo.Objects, writer: repo.NewWriter()}
}

// Fork returns a store that reads through a Git process of its own.
func (s *Store) Fork() *Store {
	return &Store{Repo: s.Repo, reader: s.Repo.NewReader(), writer: s.Repo.NewWriter(), lookedUp: s.lookedUp}
}

// Close ends the processes that s keeps running, and removes its temporary files.
func (s *Store) Close() {
	if s.updater != nil {
		_ = s.updater.Close()
		s.updating.Release()
		s.updater = nil
	}
	s.writer.Close()
	s.reader.Close()
	if isFork := s.reader != s.Repo.Objects; !isFork {
		s.Repo.DropSnapshots()
	}
}

// PIDs lists the processes that s keeps running.
func (s *Store) PIDs() []int {
	pids := append(s.reader.PIDs(), s.writer.PIDs()...)
	if s.updater != nil {
		pids = append(pids, s.updater.PIDs()...)
	}
	return pids
}

// LocalPath is the place of a lock file or other state that is not evidence.
func (s *Store) LocalPath(name string) string { return filepath.Join(s.Repo.CommonDir, "pncc", name) }

// Shards maps shards to their commits. A broken ref maps to "".
type Shards map[objects.Shard]objects.ID

// ShardsOf picks the shards that stand under prefix out of a list of refs.
func ShardsOf(listed git.Refs, prefix string) Shards {
	shards := Shards{}
	for name, id := range listed {
		if shard, ok := strings.CutPrefix(name, prefix); ok && objects.Shard(shard).Valid() {
			shards[objects.Shard(shard)] = id
		}
	}
	return shards
}

// Refs gives the shards under their names in the ledger.
func (s Shards) Refs() git.Refs {
	named := git.Refs{}
	for shard, id := range s {
		named[Ledger(shard)] = id
	}
	return named
}

// Tips is where the refs that hold records pointed at one moment.
type Tips struct {
	Ledger Shards
	Open   map[objects.SessionID]objects.ID
	Drafts map[objects.SessionID]objects.ID
	// Captures are the drafts that wait for their commit to be pushed.
	Captures map[objects.SessionID]objects.ID
}

// Local lists the sessions that have a ref of their own: the open ones and the drafts.
func (t Tips) Local() []objects.SessionID {
	local := slices.AppendSeq(slices.Collect(maps.Keys(t.Open)), maps.Keys(t.Drafts))
	return slices.AppendSeq(local, maps.Keys(t.Captures))
}

// Tips lists the given shards with their drafts, or all if none is given, and
// all open sessions.
func (s *Store) Tips(shards ...objects.Shard) (Tips, error) {
	tips, err := s.listTips(shards)
	// Git reads the ledger before the open refs, so it misses a session that
	// moves from one to the other meanwhile. That session moved its shard, and a
	// second listing has it.
	listed := lists.Map(shards, func(shard objects.Shard) objects.ID { return tips.Ledger[shard] })
	if err == nil && !slices.Equal(listed, s.reader.ResolveAll(lists.Map(shards, Ledger))) {
		return s.listTips(shards)
	}
	return tips, err
}

// Glance reads the shards' tips without starting a process. It overlooks open
// sessions and takes a broken ref for an absent one, so it is only a guess.
func (s *Store) Glance(shards ...objects.Shard) Tips {
	guess := Tips{Ledger: Shards{}}
	for i, id := range s.reader.ResolveAll(lists.Map(shards, Ledger)) {
		if id != "" {
			guess.Ledger[shards[i]] = id
		}
	}
	return guess
}

// Confirms returns a test of whether a Glance has led to all the records that t has of a key.
func (t Tips) Confirms(guess Tips) func(objects.Key) bool {
	hasLocal := map[string]bool{}
	for _, session := range t.Local() {
		hasLocal[session.Prefix()] = true
	}
	return func(key objects.Key) bool {
		listed, isListed := t.Ledger[key.Shard()]
		guessed, isGuessed := guess.Ledger[key.Shard()]
		return listed == guessed && isListed == isGuessed && !hasLocal[key.Prefix()]
	}
}

// Shards lists the whole ledger, and nothing else.
func (s *Store) Shards() (Shards, error) {
	listed, err := s.Repo.Refs(LedgerPrefix)
	return ShardsOf(listed, LedgerPrefix), err
}

func (s *Store) listTips(shards []objects.Shard) (Tips, error) {
	names := []string{openPrefix}
	for _, shard := range shards {
		names = append(names, Ledger(shard), draftPrefix+string(shard)+"/", CapturePrefix+string(shard)+"/")
	}
	if len(shards) == 0 {
		names = append(names, LedgerPrefix, draftPrefix, CapturePrefix)
	}
	listed, err := s.Repo.Refs(names...)
	return Tips{
		Ledger: ShardsOf(listed, LedgerPrefix), Captures: CapturesOf(listed),
		Open: sessionsAmong(listed, openRef), Drafts: sessionsAmong(listed, draftRef),
	}, err
}

// sessionsAmong picks the refs that refOf gives to sessions.
func sessionsAmong(listed git.Refs, refOf func(objects.SessionID) string) map[objects.SessionID]objects.ID {
	tips := map[objects.SessionID]objects.ID{}
	for name, id := range listed {
		if session := objects.SessionID(path.Base(name)); session.Valid() && name == refOf(session) {
			tips[session] = id
		}
	}
	return tips
}

// ErrMoved says that a ref was not at the value that an update expected.
var ErrMoved = errors.New("the ref has moved")

// Prepare starts the process that updates refs, so that it is ready when needed.
func (s *Store) Prepare() (err error) {
	if s.updater == nil {
		if s.updating, err = lock.Open(s.LocalPath("writer")); err != nil {
			return err
		}
		s.updater = s.Repo.NewUpdater(s.updating.File)
	}
	return s.updater.Start()
}

// PrepareToWrite also starts the process that stores objects.
func (s *Store) PrepareToWrite() error {
	s.writer.Start()
	return s.Prepare()
}

// Update moves refs durably, each only from its expected value. It returns
// ErrMoved if another writer came first.
func (s *Store) Update(updates ...git.Update) error {
	if len(updates) == 0 {
		return nil
	}
	if err := s.Prepare(); err != nil {
		return err
	}
	if err := s.updating.Wait(); err != nil {
		return err
	}
	defer s.updating.Unlock()
	for {
		failure := s.updater.Apply(updates...)
		if failure == nil {
			return nil
		}
		// Git fails alike for every cause, so look at what is there.
		now, err := s.Repo.Refs(lists.Map(updates, func(u git.Update) string { return u.Name })...)
		if err != nil {
			return err
		}
		cleared := false
		for _, update := range updates {
			if id, exists := now[update.Name]; exists && id == "" {
				return BrokenRef(update.Name)
			} else if id != update.Old {
				return ErrMoved
			}
			// No other writer of ours is at work while we hold the writer's lock.
			cleared = strings.HasPrefix(update.Name, "refs/pncc/") && s.Repo.ClearStaleLocks(update.Name) || cleared
		}
		if !cleared {
			return failure
		}
	}
}

// Delete deletes refs, each only from its listed value. That is "" for a broken one.
func (s *Store) Delete(listed git.Refs) error {
	var updates []git.Update
	for name, id := range listed {
		if id != "" {
			updates = append(updates, git.Update{Name: name, Old: id})
		} else if err := s.Repo.RemoveBrokenRef(name); err != nil {
			return err
		}
	}
	return s.Update(updates...)
}

// swap moves a ref to what next makes of its value, again and again until no
// other writer comes between.
func (s *Store) swap(name string, next func(old objects.ID) (objects.ID, error)) error {
	// The first look starts no process, and takes a broken ref for an absent
	// one. That is safe: the update then fails and finds out why.
	old := s.reader.Resolve(name)
	for {
		id, err := next(old)
		if err != nil {
			return err
		}
		if err := s.Update(git.Update{Name: name, Old: old, New: id}); !errors.Is(err, ErrMoved) {
			return err
		}
		now, err := s.Repo.Refs(name)
		if err != nil {
			return err
		}
		old = now[name]
	}
}

// repairAdvice is the next step after any damage to the ledger.
const repairAdvice = "git pncc sync --repair"

// BrokenRef is the refusal of a ref that cannot be read.
func BrokenRef(name string) *objects.Refusal {
	return objects.Refuse(objects.ObjectCorrupt, "the ref %s cannot be read", name).Then(repairAdvice)
}

// damaged says where in the store an unreadable object was met.
func damaged(where string, err error) *objects.Refusal {
	cause := objects.AsRefusal(err)
	text := strings.TrimPrefix(cause.Cause, "the ledger: ")
	return objects.Refuse(cause.Code, "%s: %s", where, text).Because(err).With(cause.Detail).Then(repairAdvice)
}

package refs

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// The files of a kept ref.
const (
	outputFile = "output"
	argsFile   = "args"
)

// SetSide points a session's side ref at commit, wherever it pointed before.
// An empty commit deletes it.
func (s *Store) SetSide(side Side, session objects.SessionID, commit objects.ID) error {
	return s.swap(side.Ref(session), func(objects.ID) (objects.ID, error) { return commit, nil })
}

// Keep stores a command's arguments and its output, each unless it is nil.
func (s *Store) Keep(session objects.SessionID, args []string, output []byte) error {
	var batch []objects.Object
	var entries objects.Tree
	add := func(name string, data []byte) {
		blob := s.Repo.Format.Blob(data)
		batch = append(batch, blob)
		entries = append(entries, blob.Entry(name))
	}
	if args != nil {
		add(argsFile, []byte(strings.Join(args, "\x00")+"\x00"))
	}
	if output != nil {
		add(outputFile, output)
	}
	tree := s.Repo.Format.Tree(entries)
	commit := s.newCommit(tree.ID, objects.Message("Kept for session "+session), nil)
	if err := s.Write(append(batch, tree, commit)); err != nil {
		return err
	}
	return s.SetSide(Kept, session, commit.ID)
}

// KeptOutput returns a session's output, if what is kept has this digest. It
// returns nil and no error if nothing is kept.
func (s *Store) KeptOutput(session objects.SessionID, digest objects.Digest) ([]byte, error) {
	output, err := s.kept(session, outputFile)
	if output == nil {
		return nil, err
	}
	if got, _ := objects.SumStream(objects.LabelOutput, bytes.NewReader(output)); got != digest {
		return nil, objects.Refuse(objects.ObjectCorrupt,
			"%s does not hold the output that the receipt names", Kept.Ref(session))
	}
	return output, nil
}

// KeptArgs returns a session's arguments if they are kept and have this digest.
func (s *Store) KeptArgs(session objects.SessionID, digest objects.Digest) []string {
	data, _ := s.kept(session, argsFile)
	args := strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
	if objects.Sum(objects.LabelArguments, args...) != digest {
		return nil
	}
	return args
}

func (s *Store) kept(session objects.SessionID, name string) ([]byte, error) {
	commit, err := s.commit(s.reader.Resolve(Kept.Ref(session)))
	if err != nil {
		return nil, err
	}
	tree, err := s.tree(commit.Tree)
	if err != nil || tree.Find(name).ID == "" {
		return nil, err
	}
	blob, err := s.reader.Read(tree.Find(name).ID, objects.MaxOutput)
	return blob.Data, err
}

// SaveSalvage stores a session's partial work as a commit on top of head. A
// staged tree that differs from both becomes a further parent, as in a stash,
// and so do the other commits that are about to lose their ref.
func (s *Store) SaveSalvage(
	session objects.SessionID, start objects.ID, head git.Commit, files, staged objects.ID, others ...objects.ID,
) (objects.ID, error) {
	format := s.Repo.Format
	now := time.Now().Unix()
	var batch []objects.Object
	parents := []objects.ID{head.ID}
	for _, id := range others {
		if id != "" && !slices.Contains(parents, id) {
			parents = append(parents, id)
		}
	}
	if staged != "" && staged != files && staged != head.Tree {
		subject := objects.Message("Staged by session " + session)
		index := format.Commit(objects.Commit{Tree: staged, Time: now, Message: subject})
		batch = append(batch, index)
		parents = append(parents, index.ID)
	}
	subject := objects.Message("Partial work of session " + session)
	commit := format.Commit(objects.Commit{Tree: files, Parents: parents, Time: now, Message: subject})
	if err := s.setSalvage(session, start, append(batch, commit)); err != nil {
		return "", err
	}
	return commit.ID, nil
}

// SalvageRefs adds commits to a session's salvage, as further parents of a commit that has
// the files of top. The description says what they are.
func (s *Store) SalvageRefs(
	session objects.SessionID, start objects.ID, top git.Commit, commits []objects.ID, description string,
) error {
	slices.Sort(commits)
	others := slices.DeleteFunc(slices.Compact(commits), func(id objects.ID) bool { return id == top.ID })
	commit := s.Repo.Format.Commit(objects.Commit{
		Tree: top.Tree, Parents: append([]objects.ID{top.ID}, others...), Time: time.Now().Unix(),
		Message: objects.Message("Refs of session " + string(session) + "\n\n" + description),
	})
	return s.setSalvage(session, start, []objects.Object{commit})
}

// setSalvage stores a batch, and makes its last object the session's salvage.
func (s *Store) setSalvage(session objects.SessionID, start objects.ID, batch []objects.Object) error {
	commit := batch[len(batch)-1].ID
	if err := s.Write(batch); err != nil {
		return err
	}
	// Nobody has synced the commits that the command made itself.
	if err := s.Repo.SyncCommits(start, commit); err != nil {
		return err
	}
	return s.SetSide(Salvage, session, commit)
}

// Package session is one attempt as this process carries it out. It joins a
// journal to a workspace, starts the attempt's commands, and closes it. Both the
// lifecycle and the repair commands work through it. It decides nothing about
// whether an attempt should be made.
package session

import (
	"os"

	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Host is what this process lends to the sessions that it runs.
type Host struct {
	Store  *refs.Store
	Author journal.Author
	Waiter lease.Waiter
	// Stdout and Stderr are given to commands.
	Stdout, Stderr *os.File
	Notice         notice.Sink
}

// Reader returns a reader of store that knows which sessions are running.
func Reader(store *refs.Store, policy *verify.Policy) verify.Reader {
	return verify.Reader{Store: store, Policy: policy, Live: lease.In(store.Repo).Live}
}

// A Session is an attempt that this process holds, until Release.
type Session struct {
	ID        objects.SessionID
	Host      Host
	Journal   *journal.Journal
	Workspace *workspace.Workspace
	// Spare, if set, lists more processes of ours that are no part of any command.
	Spare func() []int

	keepsLog bool
	// unlanded says why an isolated run's checkpoint is not on its branch.
	unlanded error
}

// New takes hold of a session for request. Nothing is stored yet.
func New(host Host, request *objects.Request) (*Session, error) {
	return hold(host, journal.New(host.Store, request))
}

// Resume takes hold of an open session that no process runs.
func Resume(host Host, open *verify.Session) (*Session, error) {
	s, err := hold(host, journal.Resume(host.Store, open))
	if err == nil {
		process.ResultFileOf(s.ID).Remove() // It is there only after a crash.
	}
	return s, err
}

func hold(host Host, j *journal.Journal) (*Session, error) {
	id := j.Request.Session
	w, err := workspace.Acquire(host.Store, id, j.Request.StartHead, host.Notice)
	if err != nil {
		return nil, err
	}
	return &Session{ID: id, Journal: j, Workspace: w, Host: host}, nil
}

// Release ends this process's part in the session.
func (s *Session) Release() {
	if s.Journal.Finished() {
		s.Workspace.Release(workspace.Finished)
	} else {
		s.Workspace.Release(workspace.StageOf(s.Journal.Saved))
	}
}

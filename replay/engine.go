package replay

import (
	"cmp"
	"os"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// An Engine carries out requests in one repository.
type Engine struct {
	Store *refs.Store
	// Attribution goes into new sessions, and its human into marks. A run that
	// has no persona gets its program's name as one.
	Attribution objects.Attribution
	// Signer, if set, signs receipts and marks.
	Signer *trust.Signer
	// Remote, if set, decides which machine runs a request, and is told of marks.
	Remote *exchange.Remote
	// Wait says how long to wait for a lock or a claim that someone else holds.
	Wait lease.Wait
	// Stdout and Stderr are given to commands.
	Stdout, Stderr *os.File
	// Notice, if set, is told what the user should know meanwhile, a line at a time.
	Notice func(string)
	// Warn, if set, is given the warnings, which otherwise go to Notice.
	Warn func(notice.Warning)
	// Crew, if set, lets checks run side by side.
	Crew check.Crew
}

// Open returns an engine for the repository that has dir. It takes the
// attribution and the signing key from the user's settings, as git pncc does,
// and gives commands the process's own output.
func Open(dir string) (*Engine, error) {
	store, err := refs.Open(dir)
	if err != nil {
		return nil, err
	}
	e := &Engine{Store: store, Stdout: os.Stdout, Stderr: os.Stderr}
	if e.Attribution, err = settings.Attribution(store.Repo.Config, nil); err == nil {
		e.Signer, err = settings.Signer(store.Repo)
	}
	if err != nil {
		store.Close()
		return nil, err
	}
	exchange.UndoSetback(store, notice.Sink{})
	return e, nil
}

// Close ends the Git processes that the engine's store keeps running.
func (e *Engine) Close() { e.Store.Close() }

// OpenRemote returns the remote of this name or address, for [Engine.Remote]
// or a [Publish]. It makes no connection yet.
func (e *Engine) OpenRemote(name string) (*exchange.Remote, error) {
	return exchange.Open(e.Store, name)
}

// Host describes this process to the packages under internal. It is not promised.
func (e *Engine) Host() session.Host {
	notices := notice.Sink{Lines: e.Notice, Warnings: e.Warn}
	waiter := lease.Waiter{Registry: lease.In(e.Store.Repo), Wait: e.Wait, Notice: notices}
	if e.Remote != nil {
		waiter.Remote = e.Remote.Name
	}
	return session.Host{
		Store: e.Store, Author: journal.Author{Human: e.Attribution.Human, Signer: e.Signer}, Waiter: waiter,
		Stdout: e.Stdout, Stderr: e.Stderr, Notice: notices,
	}
}

// ownAttribution is for the work that no agent does, such as a check.
func (e *Engine) ownAttribution() objects.Attribution {
	a := e.Attribution
	a.Persona.ID = cmp.Or(a.Persona.ID, "git-pncc")
	return a
}

package replay

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A session is an attempt that this process is carrying out.
type session struct {
	*Engine
	id      objects.SessionID
	request *objects.Request
	// saved is the session as the open ref has it, and nil before it opens.
	saved *verify.Session
	// pending holds events that go with the next write.
	pending []objects.Event

	sitting
	site site
	// tree is the work tree that the session works in, if it needs one.
	tree     *git.Repo
	isolated lease
	// unlanded says why an isolated run's checkpoint is not on its branch.
	unlanded error
	finished bool
}

// newSession starts the next attempt, or takes a queued publication up again.
func (p *pass) newSession() (*session, error) {
	if _, err := p.human(); err != nil {
		return nil, err
	}
	if err := p.checkSigner(p.policy, p.request.Kind != objects.Check); err != nil {
		return nil, err
	}
	if err := p.bequeath(); err != nil {
		return nil, err
	}
	if p.Verdict == verify.Queued {
		return p.resume(p.Session)
	}
	request := p.request
	request.Session, request.Attempt = objects.NewSessionID(request.Key), p.Attempts+1
	for _, s := range p.Current {
		request.Supersedes = append(request.Supersedes, s.ID)
	}
	slices.Sort(request.Supersedes)
	s := &session{Engine: p.Engine, id: request.Session, request: &request}
	return s, s.takeSeat()
}

// resume takes up an open session that no process runs.
func (e *Engine) resume(open *verify.Session) (*session, error) {
	s := &session{Engine: e, id: open.ID, request: open.Request, saved: open, site: e.readSite(open.ID)}
	err := s.takeSeat()
	if err == nil {
		organ.ResultFileOf(s.id).Remove() // there only after a crash
	}
	return s, err
}

func (s *session) takeSeat() (err error) {
	s.isolated.engine = s.Engine
	s.sitting, err = s.sit(s.id)
	return err
}

// workIn makes repo the session's work tree.
func (s *session) workIn(repo *git.Repo, branch string) error {
	s.tree, s.site.GitDir, s.site.Top, s.site.Branch = repo, repo.GitDir, repo.Top, branch
	s.site.CommonDir = repo.CommonDir
	return s.write(s.site)
}

// release ends this process's part in the session.
func (s *session) release() {
	if s.site.Isolated && s.treeIsForeign() {
		s.leave(false)
		return
	}
	organ.ResultFileOf(s.id).Remove()
	open := s.saved != nil && !s.finished
	keep := s.site.Isolated && !s.leaveIsolation(open && s.awaitsCheckpoint())
	if s.request != nil && s.request.Kind == objects.Publish {
		_ = git.RemoveAll(readbackDir(s.id)) // there only after a crash
	}
	s.leave(open || keep)
}

func (s *session) awaitsCheckpoint() bool {
	status, _ := s.saved.Journal.Outcome()
	return s.request.Kind == objects.Run && status == objects.Succeeded && s.saved.Receipt == nil
}

// variables tell a command, and any git pncc that it starts, where it is.
func (s *session) variables() []string {
	return []string{
		"PNCC_SESSION=" + string(s.id),
		enclosingVariable + "=" + strings.TrimSpace(os.Getenv(enclosingVariable)+" "+string(s.id)),
	}
}

// environ is the environment of the session's commands, which run in dir.
func (s *session) environ(dir string, settings ...string) []string {
	if s.site.Isolated || s.request.Kind != objects.Run {
		settings = append(settings, "PWD="+dir)
	}
	return organ.Environ(git.Environ(), append(settings, s.variables()...)...)
}

// spare lists our Git processes, which must survive the end of a command's tree.
func (s *session) spare() []int {
	if s.tree != nil && s.tree != s.repo() {
		return append(s.Store.PIDs(), s.tree.Objects.PIDs()...)
	}
	return s.Store.PIDs()
}

// subject describes a session to readers of the ledger's log.
func subject(verb string, r *objects.Request) objects.Message {
	return objects.Message(verb + " " + string(r.Kind) + " " + string(r.Session) + " " + cmp.Or(r.ID, r.Semantics.Name, r.Program))
}

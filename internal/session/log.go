package session

import (
	"cmp"
	"io"

	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/process"
)

// KeepLog makes Execute copy the command's output to a log in the user's cache.
func (s *Session) KeepLog() { s.keepsLog = true }

// startLog sends the command's output to the session's log too, if that is to be
// kept, until end is called. A log that cannot be written changes no result.
func (s *Session) startLog(c *process.Command) (end func()) {
	if !s.keepsLog {
		return func() {}
	}
	warn := func(err error) {
		if err != nil {
			s.Host.Notice.Warn("the output is not kept in a log", err)
		}
	}
	log, err := s.createLog()
	if err != nil {
		warn(err)
		return func() {}
	}
	isOneWatcher := c.WatchOut == c.WatchErr
	c.WatchOut = io.MultiWriter(log, cmp.Or(c.WatchOut, io.Discard))
	c.WatchErr = io.MultiWriter(log, cmp.Or(c.WatchErr, io.Discard))
	if isOneWatcher {
		c.WatchErr = c.WatchOut // That lets the streams keep their order.
	}
	return func() { warn(log.Close()) }
}

func (s *Session) createLog() (*cache.Log, error) {
	dir, err := settings.Cache(s.Host.Store.Repo)
	if err != nil {
		return nil, err
	}
	return dir.CreateLog(s.ID)
}

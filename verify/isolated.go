package verify

import "example.com/git-pncc/objects"

// Isolated reports whether the journal says that the session worked in a
// temporary work tree.
func (s *Session) Isolated() bool { return s.Journal.Find(objects.LeaseAcquired).Data.Isolated }

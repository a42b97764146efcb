// Package replay runs a command, a check or a publication once, and answers
// every exact retry from its receipt. [Open] a repository, and call
// [Engine.Run], [Engine.Checks] or [Engine.Publish].
//
// Later releases keep these, [Engine.OpenRemote] and [Engine.Close], the
// Engine's Store, Attribution, Remote, Stdout and Stderr, and the fields that
// each request and result lists. The rest may change.
//
// # What it does to the calling process
//
// An Engine starts the git program, and keeps a few Git processes running until
// [Engine.Close].
//
// While a request's command runs, the Engine waits for all children of the
// process, and when the command ends it stops those that are left. On Linux it
// makes the process a subreaper, so that orphaned grandchildren count too. So
// the caller must have no children of its own at that time, and must not make
// two requests at once. For work side by side, start several processes.
//
// Children inherit the open files that lock a session. The command gets the
// process's standard input, unless [Run] says otherwise.
//
// The Engine does not trap the signals that end a process. Cancel the context to
// stop a command: its session then gets a CANCELLED receipt. A process that is
// killed leaves an interrupted session, which is never run again unasked.
//
// Of the top-level packages, replay imports objects, refs and verify.
package replay

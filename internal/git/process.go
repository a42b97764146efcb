package git

import (
	"bufio"
	"io"
	"os"
	"os/exec"

	"example.com/git-pncc/internal/sys/crash"
)

// A process is a Git that keeps running and answers requests on its stdin.
// It may have been stopped while it was idle, which shows only when it is next
// used. So each user of one tries once more if stoppedBySignal says so.
type process struct {
	command *command
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

// start starts c, which holds the given files open for as long as it lives.
func (c *command) start(inherit ...*os.File) (*process, error) {
	p := &process{command: c, cmd: c.build()}
	p.cmd.ExtraFiles = inherit
	var err error
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.out = bufio.NewReaderSize(out, 64<<10)
	crash.Point()
	if err := p.cmd.Start(); err != nil {
		return nil, c.failure(err)
	}
	return p, nil
}

// finish closes the process's input and waits for it. A nil process is finished.
func (p *process) finish() error {
	if p == nil {
		return nil
	}
	_ = p.in.Close()
	return p.command.failure(p.cmd.Wait())
}

// kill ends a process that only reads, and returns how it ended.
func (p *process) kill() error {
	_ = p.cmd.Process.Kill()
	return p.finish()
}

func (p *process) pids() []int {
	if p == nil {
		return nil
	}
	return []int{p.cmd.Process.Pid}
}

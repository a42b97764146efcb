package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A faultCall is a system call that succeeded. Calls overlap, so each has the
// line of the trace on which it began and that on which it ended.
type faultCall struct {
	name         string
	began, ended int
	// file is what its first argument refers to, if that is a descriptor.
	file string
	// texts are its string arguments, and paths the same made absolute.
	texts, paths []string
	creates      bool
}

// faultTrace runs git-pncc under strace, and returns the calls that decide what
// is on the disk, in the order of their ends.
func faultTrace(repo place, args []string) (ending, []faultCall) {
	repo.t.Helper()
	if out, err := exec.Command("strace", "-o", os.DevNull, "true").CombinedOutput(); err != nil {
		repo.t.Skipf("strace is absent or may not trace: %v: %s", err, out)
	}
	output := filepath.Join(repo.root, "trace")
	end := repo.command("strace", append([]string{
		"--follow-forks", "--seccomp-bpf", "--decode-fds=path", "--string-limit=4096", "--output=" + output,
		"--trace=/^(execve|write|openat|f(data)?sync|sync_file_range2?|(mkdir|link|rename)(at2?)?)$", "git-pncc",
	}, args...)...).start().wait()
	trace, err := os.ReadFile(output)
	if err != nil {
		repo.t.Fatal(err)
	}

	var (
		whole    = regexp.MustCompile(`^(\w+)\((?:\d+<([^>]*)>)?(.*)\) += \d`)
		argument = regexp.MustCompile(`(?:<([^>]*)>, )?"((?:[^"\\]|\\.)*)"`)
		calls    []faultCall
	)
	type half struct {
		text  string
		began int
	}
	unfinished := map[string]half{}
	for i, line := range strings.Split(string(trace), "\n") {
		thread, text, _ := strings.Cut(line, " ")
		call := half{strings.TrimSpace(text), i + 1}
		if first, cut := strings.CutSuffix(call.text, " <unfinished ...>"); cut {
			unfinished[thread] = half{first, call.began}
			continue
		} else if _, rest, resumed := strings.Cut(call.text, " resumed>"); resumed {
			call = half{unfinished[thread].text + rest, unfinished[thread].began}
		}
		parts := whole.FindStringSubmatch(call.text)
		if parts == nil {
			continue
		}
		c := faultCall{name: parts[1], began: call.began, ended: i + 1, file: parts[2], creates: strings.Contains(parts[3], "O_CREAT")}
		for _, match := range argument.FindAllStringSubmatch(call.text, -1) {
			path := match[2]
			if !filepath.IsAbs(path) && match[1] != "" {
				path = filepath.Join(match[1], path)
			} else if !filepath.IsAbs(path) {
				path = filepath.Join(repo.dir, path) // Git works at the top of the tree
			}
			c.texts, c.paths = append(c.texts, match[2]), append(c.paths, filepath.Clean(path))
		}
		calls = append(calls, c)
	}
	return end, calls
}

// A faultChange is something that a power cut can undo until it is synced.
type faultChange struct{ made, flushed, synced int }

// sync notes a sync, which covers only what was there when it began.
func (c *faultChange) sync(call faultCall, after int) {
	if c.synced == 0 && after != 0 && after < call.began {
		c.synced = call.ended
	}
}

func (c *faultChange) safeBefore(call faultCall) bool {
	return c == nil || c.synced != 0 && c.synced < call.began
}

// A faultDisk follows a trace, and knows what a power cut could undo: a file's
// content until the file is synced, and a name until its directory is.
type faultDisk struct{ contents, names map[string]*faultChange }

func (d faultDisk) follow(call faultCall) {
	switch name := call.name; {
	case name == "write":
		d.contents[call.file] = &faultChange{made: call.ended}
	case name == "openat" && call.creates, strings.HasPrefix(name, "mkdir"):
		d.names[call.paths[0]] = &faultChange{made: call.ended}
	case call.namesFile():
		d.names[call.paths[1]], d.contents[call.paths[1]] = &faultChange{made: call.ended}, d.contents[call.paths[0]]
	case strings.HasPrefix(name, "sync_file_range"):
		if content := d.contents[call.file]; content != nil && content.made < call.began {
			content.flushed = call.ended
		}
	case name == "fsync" || name == "fdatasync":
		for path, content := range d.contents {
			if content != nil && path == call.file {
				content.sync(call, content.made)
			} else if content != nil {
				// Git's batch method writes files out, and ends with one fsync for all.
				content.sync(call, content.flushed)
			}
		}
		for path, entry := range d.names {
			if filepath.Dir(path) == call.file {
				entry.sync(call, entry.made)
			}
		}
	}
}

func (c faultCall) namesFile() bool {
	return strings.HasPrefix(c.name, "rename") || strings.HasPrefix(c.name, "link")
}

// atRisk says what of a file a power cut at the start of call could undo, or "".
func (d faultDisk) atRisk(path string, call faultCall) string {
	if !d.contents[path].safeBefore(call) {
		return "the content of " + path
	}
	for ; path != "/"; path = filepath.Dir(path) {
		if !d.names[path].safeBefore(call) {
			return "the directory entry of " + path
		}
	}
	return ""
}

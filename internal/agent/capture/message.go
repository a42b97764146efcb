package capture

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A Message is the file with the message of a commit that Git is about to make.
type Message struct {
	// Edited is set if Git shows the message in an editor.
	Edited bool

	path string
	// body is what comes before the scissors line, and cut is the rest.
	body, cut string
}

// scissors is the line below which Git shows the diff, after a comment sign.
const scissors = " ------------------------ >8 ------------------------\n"

// ReadMessage reads the file that Git gives a hook.
func ReadMessage(path string) (Message, error) {
	data, err := os.ReadFile(path)
	// Git tells its hooks in this way that no editor will come up.
	m := Message{Edited: os.Getenv("GIT_EDITOR") != ":", path: path, body: string(data)}
	if before, _, found := strings.Cut(m.body, scissors); found && m.Edited {
		end := strings.LastIndexByte(before, '\n') + 1
		m.body, m.cut = m.body[:end], m.body[end:]
	}
	return m, err
}

// NamesSession reports whether the message has a session's trailer.
func (m Message) NamesSession() bool { return len(m.text().Sessions()) > 0 }

func (m Message) text() objects.Message { return objects.Message(m.body) }

func (m Message) save() error { return os.WriteFile(m.path, []byte(m.body+m.cut), 0o666) }

// isDropped reports whether Git takes a line for an empty one or a comment.
func (m Message) isDropped(config git.Config, line string) bool {
	if strings.TrimSpace(line) == "" {
		return true
	}
	if !m.Edited && config.Get("commit.cleanup") != "strip" {
		return false
	}
	sign := cmp.Or(config.Get("core.commentstring"), config.Get("core.commentchar"), "#")
	if sign == "auto" {
		return strings.ContainsAny(line[:1], "#;@!$%^&|:")
	}
	return strings.HasPrefix(line, sign)
}

// said returns the lines of a text that count when Git asks whether it is empty.
func (m Message) said(config git.Config, text string) (lines []string) {
	for line := range strings.Lines(text) {
		if !m.isDropped(config, line) && !strings.HasPrefix(line, "Signed-off-by: ") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// aborts reports whether Git will refuse the message, because it is empty or only
// the template. A trailer would make Git take it. path is the template that the
// command line names, if any.
func (m Message) aborts(repo *git.Repo, path string) bool {
	said := m.said(repo.Config, m.body)
	if path == "" && repo.Config.Get("commit.template") != "" {
		path, _ = repo.PathSetting("commit.template") // Git has read it, or would not have come this far.
	}
	if len(said) == 0 || path == "" {
		return len(said) == 0
	}
	template, _ := os.ReadFile(path)
	return slices.Equal(said, m.said(repo.Config, string(template)))
}

// without removes a capture's trailers, if they stand as they were written.
func (m Message) without(trailers string) Message {
	m.body = strings.Replace(m.body+"\n", "\n"+trailers, "\n", 1)
	m.body = strings.TrimSuffix(m.body, "\n")
	return m
}

// with adds trailers at the end. They join any that are there, since Git and the
// forges look for trailers in the last paragraph alone.
func (m Message) with(repo *git.Repo, trailers string) Message {
	lines := slices.Collect(strings.Lines(m.body))
	end := len(lines)
	for end > 0 && m.isDropped(repo.Config, lines[end-1]) {
		end--
	}
	body := strings.TrimSuffix(strings.Join(lines[:end], ""), "\n") + "\n"
	endsInTrailers := regexp.MustCompile(`\S\s*\n\r?\n([\w-]+: .*\n)+$`).FindString(body)
	if endsInTrailers == "" || objects.Message(endsInTrailers).HasPersona() {
		body += "\n"
	}
	m.body = body + trailers + strings.Join(lines[end:], "")
	return m
}

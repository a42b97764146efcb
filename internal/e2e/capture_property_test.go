package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A play is a random history by a person and two agents. Its files are made of
// functions. A line with words says who wrote it, and the closing brace and the
// empty line, which all functions share, are by the author of the function's head.
type play struct {
	place
	random *rand.Rand
	talks  map[string]*talk
	serial int
}

const functionEnd = "}\n\n"

func (g *play) line(kind, author string) string {
	g.serial++
	return fmt.Sprintf("%s number %d was written by %s\n", kind, g.serial, author)
}

func (g *play) function(author string) string {
	text := g.line("func", author)
	for range 2 + g.random.IntN(6) {
		text += g.line("\tstatement", author)
	}
	return text + functionEnd
}

// trueAuthors reads off who wrote each line of a file.
func trueAuthors(content string) (authors []string) {
	var ofFunction string
	for line := range strings.Lines(content) {
		_, author, hasWords := strings.Cut(strings.TrimSpace(line), " written by ")
		if strings.HasPrefix(line, "func") {
			ofFunction = author
		}
		if !hasWords {
			author = ofFunction
		}
		authors = append(authors, author)
	}
	return authors
}

// edited returns a content after one random edit.
func (g *play) edited(content, author string) string {
	functions := strings.SplitAfter(content, functionEnd)
	functions = functions[:len(functions)-1]
	if len(functions) < 2 {
		return content + g.function(author)
	}
	at := g.random.IntN(len(functions))
	lines := slices.Collect(strings.Lines(functions[at]))
	statement := 1 + g.random.IntN(len(lines)-3)
	switch g.random.IntN(10) {
	case 0:
		functions[at] = ""
	case 1:
		functions[at] = g.function(author)
	case 2:
		moved := functions[at]
		functions[at] = ""
		functions[g.random.IntN(len(functions))] += moved
	case 3, 4:
		lines[statement] = g.line("\tstatement", author)
		functions[at] = strings.Join(lines, "")
	case 5, 6:
		functions[at] = strings.Join(slices.Insert(lines, statement, g.line("\tstatement", author)), "")
	default:
		functions[at] += g.function(author)
	}
	return strings.Join(functions, "")
}

func (g *play) files() []string {
	names, _ := filepath.Glob(filepath.Join(g.dir, "*.go"))
	for i, name := range names {
		names[i] = filepath.Base(name)
	}
	return names
}

func (g *play) anyFile() string {
	names := g.files()
	return names[g.random.IntN(len(names))]
}

func (g *play) edit(name, author string) { g.write(name, g.edited(g.content(name), author)) }

func (g *play) anyTalk() *talk { return g.talks[[]string{"claude", "gemini"}[g.random.IntN(2)]] }

func (g *play) agentEdits(k *talk, name string) {
	if g.random.IntN(2) == 0 {
		k.writes(name, g.edited(g.content(name), k.agent))
		return
	}
	defer k.beginShell("make")()
	g.edit(name, k.agent)
}

func (g *play) commit(how string) {
	g.sh(how + " && { git diff --cached --quiet || git commit -qm Work; }")
}

func (g *play) step() {
	k, name := g.anyTalk(), g.anyFile()
	switch n := g.random.IntN(100); {
	case n < 42:
		g.agentEdits(k, name)
	case n < 62:
		g.edit(name, person)
	case n < 67: // One agent edits a file while the other's command writes another.
		end := g.talks["claude"].beginShell("make")
		g.talks["gemini"].writes(name, g.edited(g.content(name), "gemini"))
		g.edit(g.anyFile(), "claude")
		end()
	case n < 71: // Esc
		k.beginShell("sleep 100")
		g.edit(name, person)
		k.prompt()
	case n < 73:
		g.serial++
		g.sh(fmt.Sprintf("mv %s renamed%d.go", name, g.serial))
	case n < 81:
		g.commit("git add -A")
	case n < 85:
		g.commit("git add " + name)
	case n < 88 && g.git("rev-list", "upstream..") != "":
		g.sh("git add -A && git commit -q --amend --allow-empty --no-edit")
	case n < 93:
		g.sh("echo more >>README && git stash -qu && git switch -q upstream")
		k.prompt()
		g.sh("git switch -q main && git stash pop -q")
	default:
		g.rebase([]string{"pick", "squash", "fixup"}[g.random.IntN(3)])
		k.prompt()
	}
}

// rebase puts the unshared commits on a new one, and joins them or not.
func (g *play) rebase(verb string) {
	g.commit("echo more >>README && git add -A")
	g.sh(`git switch -q upstream && echo more >>upstream.txt && git add -A && git commit -qm Upstream && git switch -q main
		echo 'sed "2,\$s/^pick/` + verb + `/" "$1" >"$1.new" && mv "$1.new" "$1"' >../todo.sh
		GIT_SEQUENCE_EDITOR='sh ../todo.sh' git rebase -qi upstream && git branch -f upstream`)
}

// judgeCaptures requires that no capture has a line of anyone but its agent.
func (g *play) judgeCaptures() {
	records := g.sh(`git for-each-ref --format='%(refname)' refs/pncc/ledger | xargs -I REF git grep -h CAPTURED REF`)
	for record := range strings.Lines(records) {
		var event struct {
			Data struct {
				Agent struct {
					Persona struct{ ID string }
					Files   []struct {
						Blob  string
						Lines []struct{ First, Last int }
					}
				}
			}
		}
		if err := json.Unmarshal([]byte(record), &event); err != nil {
			g.t.Fatal(err)
		}
		work := event.Data.Agent
		for _, file := range work.Files {
			content := g.command("git", "cat-file", "blob", file.Blob).start().wait().exits(0).stdout
			truth := trueAuthors(content)
			for _, r := range file.Lines {
				if i := slices.IndexFunc(truth[r.First-1:r.Last], func(a string) bool { return a != work.Persona.ID }); i >= 0 {
					g.t.Errorf("line %d is captured as %s's:\n%s", r.First+i, work.Persona.ID, content)
				}
			}
		}
	}
}

// A tally counts some of the agents' lines, and those of them that blame finds.
type tally struct{ written, found int }

func (c *tally) add(isFound bool) {
	c.written++
	if isFound {
		c.found++
	}
}

func (c *tally) percent() float64 { return 100 * float64(c.found) / float64(max(c.written, 1)) }

// A score keeps the lines that have words apart from the closing ones. When one
// function replaces another, the closing lines do not change, and so have no one
// true author. Git traces them to the commit of the function that is gone.
type score struct {
	mu           sync.Mutex
	wordy, every tally
}

func (g *play) judgeBlame(count *score) {
	count.mu.Lock()
	defer count.mu.Unlock()
	for _, name := range g.files() {
		lines := slices.Collect(strings.Lines(g.content(name)))
		truth := trueAuthors(g.content(name))
		commits := strings.Split(g.git("blame", "--root", "-s", name), "\n")
		var ofFunction string
		for i, blamed := range g.authors(name) {
			commit, _, _ := strings.Cut(commits[i], " ")
			if strings.HasPrefix(lines[i], "func") {
				ofFunction = commit
			}
			isWordy := strings.Contains(lines[i], "written by")
			isMistraced := !isWordy && commit != ofFunction
			if blamed != person && blamed != truth[i] && !isMistraced {
				g.t.Errorf("%s:%d by %s is blamed on %s: %q", name, i+1, truth[i], blamed, lines[i])
			}
			if truth[i] == person {
				continue
			}
			count.every.add(blamed == truth[i])
			if isWordy {
				count.wordy.add(blamed == truth[i])
			}
		}
	}
}

// playHistories plays one history for each seed, and wants most of the agents' lines found.
func playHistories(t *testing.T, seeds, steps int) {
	var count score
	t.Run("seed", func(t *testing.T) {
		for seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				p := newCapturedRepo(t)
				g := &play{place: p, random: rand.New(rand.NewPCG(uint64(seed), 0)), talks: map[string]*talk{"claude": p.talk("claude"), "gemini": p.talk("gemini")}}
				for _, name := range []string{"a.go", "b.go", "c.go"} {
					p.write(name, g.function(person)+g.function(person)+g.function(person))
				}
				p.sh(commitAll + " && git branch upstream")
				for range steps {
					g.step()
				}
				g.commit("git add -A")
				g.judgeCaptures()
				g.judgeBlame(&count)
			})
		}
	})
	t.Logf("blame finds %.1f%% of the agents' %d lines that have words, and %.1f%% of all their %d lines",
		count.wordy.percent(), count.wordy.written, count.every.percent(), count.every.written)
	if count.wordy.percent() < 95 || count.every.percent() < 85 {
		t.Error("want 95% and 85%")
	}
}

func TestCaptureOfRandomHistories(t *testing.T) {
	t.Parallel()
	playHistories(t, 2, 40)
}

package blame

import (
	"strings"
	"testing"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// Each line of a case starts with who wrote it: "a" is the agent, "p" a person,
// and "-" an earlier commit. After the move, "?" marks a line that is in doubt.
func TestMovedLines(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		samePatch     bool
	}{
		"a rebase moves even a brace": {
			samePatch: true,
			before:    "-old|a}|pmine",
			after:     "-upstream|-old|a}|pmine",
		},
		"a brace goes with its block, and the person's stays theirs": {
			before: "pfunc mine() {|p}|afunc theirsToo(input) {|a}",
			after:  "-upstream|pfunc mine() {|p}|afunc theirsToo(input) {|a}",
		},
		"two like lines cannot be told apart": {
			samePatch: true,
			before:    "p}|a}",
			after:     "-upstream|?}|?}",
		},
		"a like line between two that moved as far": {
			before: "afirst line of the agent here|p}|a}|-old|alast line of the agent here",
			after:  "-upstream|afirst line of the agent here|p}|a}|-old|alast line of the agent here",
		},
		"the person replaced the function, and wrote the same brace": {
			before: "-old|afunc theirs() {|a  return err|a}",
			after:  "-old|pfunc mine() {|p  work()|?  return err|?}",
		},
		"the person deleted a brace, and wrote one elsewhere": {
			before: "-old|a}|-older",
			after:  "-old|-older|?}",
		},
		"the person edited the middle of a block": {
			before: "afirst line of the agent here|amiddle|alast line of the agent here|a}",
			after:  "afirst line of the agent here|pchanged|padded|alast line of the agent here|a}",
		},
		"the person copied a line": {
			before: "afirst line of the agent here|asecond line of the agent here",
			after:  "psecond line of the agent here|afirst line of the agent here|asecond line of the agent here",
		},
		"the person copied everything": {
			before: "aonly line of the agent in here",
			after:  "-upstream|?only line of the agent in here|?only line of the agent in here",
		},
		"the agent repeated itself": {
			before: "athe same line of the agent twice|-old|athe same line of the agent twice",
			after:  "pmine|athe same line of the agent twice|-old|athe same line of the agent twice",
		},
		"a short line, where nothing else is missing": {
			before: "acount++",
			after:  "pmine|acount++",
		},
		"a change of line endings": {
			before: "aonly line of the agent in here\r",
			after:  "-upstream|aonly line of the agent in here",
		},
	} {
		t.Run(name, func(t *testing.T) {
			agent := &Origin{Persona: objects.Identity{ID: "a"}, Basis: objects.Exact}
			recorded := &recordedFile{blob: "before"}
			for i, line := range strings.Split(c.before, "|") {
				if line[0] == 'a' {
					one := objects.NewLineRange(i+1, [][]byte{[]byte(line[1:])})
					recorded.ranges = append(recorded.ranges, ownedRange{one, agent})
				}
			}
			file := git.AddedFile{Path: "file", Blob: "after"}
			var want, got string
			for i, line := range strings.Split(c.after, "|") {
				if line[0] != '-' {
					file.Lines = append(file.Lines, git.AddedLine{Number: i + 1, Text: []byte(line[1:] + "\n")})
					want += line[:1]
				}
			}
			moved := &record{files: map[string]*recordedFile{"file": recorded}, samePatch: c.samePatch}
			commit := authorship{Making: &verify.Making{}, moved: []*record{moved}, isWhollyCaptured: true}
			origins, err := commit.origins(nil, file)
			for _, origin := range origins {
				got += map[Origin]string{*agent: "a", person: "p", unclear: "?"}[*origin]
			}
			if got != want || err != nil {
				t.Fatalf("got %s, %v; want %s", got, err, want)
			}
		})
	}
}

func TestMovedRangeWithoutDigestsIsOnlyNamed(t *testing.T) {
	agent := &Origin{Persona: objects.Identity{ID: "a"}, Basis: objects.Exact}
	huge := objects.LineRange{First: 1, Last: 100_000_000}
	recorded := &recordedFile{blob: "before", ranges: []ownedRange{{huge, agent}}}
	moved := &record{files: map[string]*recordedFile{"file": recorded}}
	commit := authorship{Making: &verify.Making{}, moved: []*record{moved}}
	for blob, want := range map[objects.ID]objects.Basis{"before": objects.Exact, "after": objects.Named} {
		origins,
			err := commit.origins(nil, git.AddedFile{Path: "file", Blob: blob, Lines: []git.AddedLine{{Number: 7}}})
		if err != nil || origins[0].Persona.ID != "a" || origins[0].Basis != want {
			t.Errorf("in blob %q: got %+v, %v; want %s", blob, origins[0], err, want)
		}
	}
}

package blame

import (
	"cmp"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Shares says who wrote the lines that some commits add.
type Shares struct {
	// Added is the sum of all the other counts.
	Added int `json:"added"`
	// Personas has the largest share first.
	Personas []Share `json:"personas"`
	People   int     `json:"people"`
	// Unclear counts the lines whose basis is Named.
	Unclear int `json:"unclear"`
}

// A Share is the number of lines that one persona wrote.
type Share struct {
	Persona string `json:"persona"`
	Lines   int    `json:"lines"`
}

// diffBatch is how many commits have their added lines in memory at once.
const diffBatch = 256

// Count adds up the lines of the commits in base..tip, without the merges. It uses
// no commit outside them, so every clone that has the ledger counts alike.
func Count(reader verify.Reader, ledger refs.Shards, base, tip objects.ID, commits []git.Commit) (Shares, error) {
	found, err := gather(reader, ledger, commits, []string{string(tip), "^" + string(base)})
	if err != nil {
		return Shares{}, err
	}
	var spans []git.Span
	for _, c := range found.commits {
		if len(c.Parents) <= 1 && !c.cut {
			spans = append(spans, c.span())
		}
	}
	var shares Shares
	byPersona := map[string]int{}
	for batch := range slices.Chunk(spans, diffBatch) {
		added, err := found.repo.AddedLines(batch)
		if err != nil {
			return Shares{}, err
		}
		for id, files := range added {
			for _, file := range files {
				origins, err := found.commits[id].origins(found.repo, file)
				if err != nil {
					return Shares{}, err
				}
				shares.add(origins, byPersona)
			}
		}
	}
	for persona, lines := range byPersona {
		shares.Personas = append(shares.Personas, Share{persona, lines})
	}
	slices.SortFunc(shares.Personas, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.Lines, a.Lines), cmp.Compare(a.Persona, b.Persona))
	})
	return shares, found.damage
}

func (s *Shares) add(origins []*Origin, byPersona map[string]int) {
	s.Added += len(origins)
	for _, origin := range origins {
		switch {
		case origin.Basis == Named:
			s.Unclear++
		case origin.Persona.ID == "":
			s.People++
		default:
			byPersona[origin.Persona.ID]++
		}
	}
}

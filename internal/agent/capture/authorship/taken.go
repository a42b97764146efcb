package authorship

// Taken holds the person's lines that agents' tools have removed. An agent that
// puts such a line elsewhere, in an earlier or a later step, has only moved it.
// The value is true until an agent has written the line.
type Taken map[Line]bool

// maxTaken bounds the lines that are remembered.
const maxTaken = 20_000

// Add notes the person's lines that c takes out.
func (t Taken) Add(c Change) {
	for _, g := range c.gaps {
		from, to := g.changed()
		for i := from.old; i < to.old && len(t) < maxTaken; i++ {
			if c.old.Owners[i] == Person {
				t[c.old.Lines[i]] = true
			}
		}
	}
}

// GiveBack returns to the person the taken lines that agents own in these texts.
// A line that agents have written more than once is a common one, and goes back
// only in the company of one that is not.
func (t Taken) GiveBack(texts []Text) {
	written := map[Line]int{}
	for _, text := range texts {
		for i, line := range text.Lines {
			if t.isHeld(text, i) {
				written[line]++
			}
		}
	}
	for _, text := range texts {
		for i, line := range text.Lines {
			if line.Wordy() && t[line] && written[line] == 1 && t.isHeld(text, i) {
				t.giveBlockBack(text, i)
			}
		}
	}
	for line := range written {
		t[line] = false
	}
}

// isHeld reports whether a line of a text was taken, and is an agent's.
func (t Taken) isHeld(text Text, i int) bool {
	if i < 0 || i >= len(text.Lines) {
		return false
	}
	_, taken := t[text.Lines[i]]
	return taken && text.Owners[i] != Person
}

// giveBlockBack returns a line and the taken ones around it. A block does not
// begin with the end of another.
func (t Taken) giveBlockBack(text Text, at int) {
	start := at
	for t.isHeld(text, start-1) && !text.Lines[start-1].closing() {
		start--
	}
	for i := start; t.isHeld(text, i); i++ {
		text.Owners[i] = Person
	}
}

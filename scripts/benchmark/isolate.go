package main

import (
	"fmt"
	"io"
	"time"
)

// isolate compares an isolated no-op with that of the second release, which used a linked work tree.
func isolate(b bench) {
	for _, c := range []struct {
		name   string
		repo   repo
		rounds int
	}{
		{"100 files", b.project(100), 51},
		{"50,000 files", b.project(50_000), 5},
		{"10,000 refs", b.withRefs(10_000), 51},
	} {
		second := func() time.Duration {
			return c.repo.run("git", "pncc-second", "run", "--id", unique(), "--isolate", "--", "true")
		}
		t := interleave(c.rounds, c.repo.firstRun("--isolate"), second)
		row("Isolated no-op, "+c.name, "the second release", t[0], t[1], 1.3)
	}
}

// withRefs returns a repository of 100 files and no ledger, in which each of so many commits has
// a ref. One in ten is an annotated tag, and the others are a remote's branches.
func (b bench) withRefs(count int) repo {
	r := b.sized("refs", count, func(r repo) {
		r.fill(100)
		r.importing(func(w io.Writer) {
			for i := 1; i <= count; i++ {
				who := fmt.Sprintf("Dev <dev@example.com> %d +0000", 1_700_000_000+i)
				fmt.Fprintf(w, "commit refs/heads/last\nmark :%d\ncommitter %s\n", i, who)
				fmt.Fprintln(w, "data 5\nEmpty\nfrom refs/heads/main^0")
				if i%10 == 0 {
					fmt.Fprintf(w, "tag v%d\nfrom :%[1]d\ntagger %s\ndata 3\nTag\n", i, who)
				} else {
					fmt.Fprintf(w, "reset refs/remotes/origin/%d\nfrom :%[1]d\n", i)
				}
			}
		})
	})
	r.sh(`git for-each-ref --format='delete %(refname)' refs/pncc | git update-ref --stdin; git gc -q --prune=now`)
	return r
}

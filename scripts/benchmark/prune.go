package main

import (
	"fmt"
	"strconv"
	"time"

	"example.com/git-pncc/objects"
)

func prune(b bench) { b.prune(10_000, "10,000") }

func hugePrune(b bench) { b.prune(100_000, "100,000") }

// prune takes nine in ten of so many checks, on a server and in a clone. It does
// that once, since it cannot be repeated.
func (b bench) prune(checks int, count string) {
	source := b.withChecks(checks)
	mirror := func(name string) repo {
		server := b.scratch(name)
		server.run("git", "clone", "-q", "--mirror", "-c", "gc.auto=0", string(source), ".")
		return server
	}
	fetched := func(server repo, name string) repo {
		r := b.cloneOf(server, name)
		r.sh("git config gc.auto 0 && git pncc fetch && git pack-refs --all")
		r.settle()
		return r
	}
	server := mirror("pruned.git")
	pruner, follower := fetched(server, "pruner"), fetched(server, "follower")
	before := fetched(mirror("unpruned.git"), "unpruned")

	last, err := strconv.ParseInt(source.output("git", "log", "-1", "--format=%ct", "--glob=refs/pncc/ledger"), 10, 64)
	must(err)
	age := time.Since(time.Unix(last, 0)) + time.Duration(checks/10)*time.Minute
	verified := pruner.run("git", "pncc", "verify")
	what := "Pruning 90% of " + count + " checks"
	start := time.Now()
	pruner.memory("Memory for pruning 90% of "+count+" checks", 256,
		"prune", "--remote", "origin", "--older-than", age.Round(time.Second).String())
	row(what, "`verify` of them", time.Since(start), verified, 2)
	row("Following that prune", "`verify` of them", follower.run("git", "pncc", "fetch"), verified, 0)

	server.run("git", "gc", "-q", "--prune=now")
	after := fetched(server, "fresh")
	amount("A fresh fetch after it, of the size before", 100*after.ledgerBytes()/before.ledgerBytes(), 15, "%")
	push := func(r repo) trial {
		return func() time.Duration {
			r.firstRun()()
			return r.run("git", "pncc", "push")
		}
	}
	t := interleave(31, after.replay(), before.replay(), push(after), push(before))
	row("A replay after it", "the same before", t[0], t[1], 1)
	row("`push` of one session after it", "the same before", t[2], t[3], 1)
}

// withChecks is withSessions for passes of a check, each on other content.
func (b bench) withChecks(checks int) repo {
	return b.sized("passes", checks, func(r repo) {
		r.fillLedger(checks, func(i int) *objects.Request {
			files := objects.SHA1.Blob(fmt.Append(nil, i)).ID
			command := objects.Sum(objects.LabelCommand, "true")
			semantics := objects.Semantics{Name: "test", Command: command, Files: files}
			return &objects.Request{Kind: objects.Check, Semantics: semantics}
		})
	})
}

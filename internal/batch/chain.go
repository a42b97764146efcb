package batch

import "example.com/git-pncc/objects"

// needChainKept refuses to start a task at a commit where it would be no link of its chain.
func (b *batch) needChainKept() error {
	if b.request.Chain {
		return b.needNoGap()
	}
	return b.needNoChain()
}

// needNoGap refuses a new task whose place is before one that has started without its work.
func (b *batch) needNoGap() error {
	tasks := b.request.Tasks
	for i := 1; i < len(tasks); i++ {
		before, task := tasks[i-1], tasks[i]
		if !b.ledger.steps(before.Name)[0].exists() && b.ledger.steps(task.Name)[0].exists() {
			return objects.Refuse(objects.FingerprintMismatch, "the task %q comes before %q in the chain, which has started without it", before.Name, task.Name).
				About(before.Path).Then("rename the file so that it comes last, or give another --name to begin anew")
		}
	}
	return nil
}

// needNoChain refuses a batch in which one task has started from the work of another.
func (b *batch) needNoChain() error {
	made := map[objects.ID]bool{}
	for _, commit := range b.commits() {
		made[commit.Head] = commit.Head != b.base.ID
	}
	for _, task := range b.request.Tasks {
		own := b.ledger.steps(task.Name)[0]
		if !own.exists() || own.Session == nil || own.Session.Request == nil {
			continue
		}
		start := own.Session.Request.StartHead
		changedNothing := own.succeeded() && own.Session.Receipt.Repository.Head == start
		if made[start] && !changedNothing {
			return objects.Refuse(objects.FingerprintMismatch, "the batch %q is a chain, and its other tasks would start without the work so far", b.request.Name).
				Then("add --chain, or give another --name to begin anew")
		}
	}
	return nil
}

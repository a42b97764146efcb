package verify_test

import (
	"fmt"
	"log"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// This applies the gate to the range start..main. The policy is read from the
// start of the range, so that a change cannot relax the rules that judge it.
func ExampleReader_Gate() {
	dir, remove := exampleRepository()
	defer remove()

	store, err := refs.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	base, err := store.Resolve("start")
	if err != nil {
		log.Fatal(err)
	}
	tip, err := store.Resolve("main")
	if err != nil {
		log.Fatal(err)
	}
	policy, err := verify.LoadPolicy(store.Repo, base)
	if err != nil {
		log.Fatal(err)
	}
	tips, err := store.Tips()
	if err != nil {
		log.Fatal(err)
	}

	reader := verify.Reader{Store: store, Policy: policy}
	report, gate, err := reader.Gate(tips.Ledger, verify.Change{Tip: tip, Known: []objects.ID{base.ID}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(report.Problems), "problems")
	for _, receipt := range gate.Receipts {
		if receipt.Check == "" {
			fmt.Println("session", receipt.Session, "made a commit of the range")
		} else {
			fmt.Println("session", receipt.Session, "passed the check", receipt.Check)
		}
	}

	// Output:
	// 0 problems
	// session ceb906a30517381b-32c5f8d7 passed the check whole
	// session 983581be73b610b7-b74312be passed the check part
	// session 0f4ce710f1234f21-9456ac82 made a commit of the range
}

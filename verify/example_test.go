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
	// session 24e1870e43c03f4f-e96478df passed the check whole
	// session 406ed2248eff19d3-f27409e8 passed the check part
	// session 0747e5d98ef89245-1d92b1c9 made a commit of the range
}

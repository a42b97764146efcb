// This program uses git-pncc as a library, from a module of its own.
// It applies the gate to HEAD of the repository that its first argument names.
// Given a command too, it runs that once instead.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

func main() {
	dir, command := os.Args[1], os.Args[2:]
	if len(command) > 0 {
		runOnce(dir, command)
	} else {
		printGate(dir)
	}
}

func runOnce(dir string, command []string) {
	engine, err := replay.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	result, err := engine.Run(context.Background(), replay.Run{ID: "job", Args: command, Stdin: replay.StdinNone})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, "replayed:", result.Replayed)
}

func printGate(dir string) {
	store, err := refs.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	head, err := store.Resolve("HEAD")
	if err != nil {
		log.Fatal(err)
	}
	report, err := gate(store, head)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("receipts relied on:", report.Sessions)
	for _, problem := range report.Problems {
		fmt.Println(problem.Code)
	}
}

func gate(store *refs.Store, tip refs.Commit) (verify.Report, error) {
	policy, err := verify.LoadPolicy(store.Repo, tip)
	if err != nil {
		return verify.Report{}, err
	}
	tips, err := store.Tips()
	if err != nil {
		return verify.Report{}, err
	}
	reader := verify.Reader{Store: store, Policy: policy}
	report, _, err := reader.Gate(tips.Ledger, verify.Change{Tip: tip, TipOnly: true})
	return report, err
}

package replay_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

// The second request is answered from the receipt of the first, so the command
// prints its line only once.
func Example() {
	dir := newRepository()
	defer func() { _ = os.RemoveAll(dir) }()

	engine, err := replay.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	request := replay.Run{ID: "greeting", Args: []string{"echo", "working"}, Stdin: replay.StdinNone}
	for range 2 {
		result, err := engine.Run(context.Background(), request)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Status, "replayed:", result.Replayed)
	}
	// Output:
	// working
	// SUCCEEDED replayed: false
	// SUCCEEDED replayed: true
}

// A check runs in a checkout of its own, once for each content.
func ExampleEngine_Checks() {
	dir := newRepository()
	defer func() { _ = os.RemoveAll(dir) }()
	// This keeps the checkout out of the user's own cache.
	cache := dir + "-cache"
	defer func() { _ = os.RemoveAll(cache) }()
	if err := exec.Command("git", "-C", dir, "config", "pncc.cache", cache).Run(); err != nil {
		log.Fatal(err)
	}

	engine, err := replay.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	head, err := engine.Store.Resolve("HEAD")
	if err != nil {
		log.Fatal(err)
	}
	policy, err := verify.LoadPolicy(engine.Store.Repo, head)
	if err != nil {
		log.Fatal(err)
	}
	request := replay.Checks{Policy: policy, Checks: policy.Rules.Checks, Commit: head}
	for range 2 {
		for _, result := range engine.Checks(context.Background(), request) {
			fmt.Println(result.Name, result.Status, "replayed:", result.Replayed, "error:", result.Err)
		}
	}
	// Output:
	// test SUCCEEDED replayed: false error: <nil>
	// test SUCCEEDED replayed: true error: <nil>
}

// newRepository makes a repository with one commit, whose policy has one check.
func newRepository() string {
	dir, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Fatal(err)
	}
	script := exec.Command("sh", "-ec", `git init -q
		git config user.name Dev
		git config user.email dev@example.com
		git config pncc.sign false
		printf '[check.test]\nrun = "true"\n' >.pncc.toml
		git add .pncc.toml
		git commit -q --no-gpg-sign -m Start`)
	script.Dir = dir
	if out, err := script.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	return dir
}

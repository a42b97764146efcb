package replay_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"example.com/git-pncc/replay"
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

// newRepository makes a repository with one commit.
func newRepository() string {
	dir, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Fatal(err)
	}
	script := exec.Command("sh", "-ec", `git init -q
		git config user.name Dev
		git config user.email dev@example.com
		git config pncc.sign false
		git commit -q --allow-empty --no-gpg-sign -m Start`)
	script.Dir = dir
	if out, err := script.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	return dir
}

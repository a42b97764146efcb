// Command git-pncc runs a command once, stores how it ended in Git, and gives
// every exact retry the same answer.
package main

import (
	"os"

	"example.com/git-pncc/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }

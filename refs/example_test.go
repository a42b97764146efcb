package refs_test

import (
	"fmt"
	"log"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// This lists the receipts of a repository as they are stored.
// To trust one, prove its session with verify.Prove.
func Example() {
	dir, remove := exampleRepository()
	defer remove()

	store, err := refs.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	tips, err := store.Tips()
	if err != nil {
		log.Fatal(err)
	}
	for shard := range tips.Ledger {
		keys, unreadable := store.Find(tips.Ledger, string(shard))
		if len(unreadable) > 0 {
			log.Fatal(unreadable[0])
		}
		store.Read(keys)
		for _, key := range keys {
			for _, session := range key.Sessions {
				if session.Receipt.ID == "" {
					continue // It was abandoned.
				}
				var receipt objects.Receipt
				if err := objects.Decode(session.Receipt.Data, &receipt); err != nil {
					log.Fatal(err)
				}
				fmt.Println(session.ID, receipt.Status, receipt.ExitCode)
			}
		}
	}

	// Unordered output:
	// 0f4ce710f1234f21-9456ac82 SUCCEEDED 0
	// 32ce69935d3f0acf-a3922668 FAILED 42
	// 6169d74b9d0593c0-6f136c5e SUCCEEDED 0
	// 680e12775e9fa3fa-4ff780e7 SUCCEEDED 0
	// 983581be73b610b7-b74312be SUCCEEDED 0
	// ceb906a30517381b-32c5f8d7 SUCCEEDED 0
	// e2eac80721c586ee-12eb45ea SUCCEEDED 0
	// e9d7fc7eab5cf519-0899513c FAILED 1
	// e9d7fc7eab5cf519-aa8ee5a9 SUCCEEDED 0
	// f377822d5dd97d36-bdae3b7d SUCCEEDED 0
	// fa4649b4da544dcb-97cf3375 SUCCEEDED 0
}

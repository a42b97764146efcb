// Command api checks that a Go program written against the first release
// still compiles. It compares the public packages with their recorded API.
//
// Run it from the root of the module:
//
//	go run ./scripts/api               report incompatible changes
//	go run ./scripts/api -record DIR   record the API of the checkout in DIR
package main

import (
	"flag"
	"fmt"
	"os"
)

// recordDir holds the API of commit f4420a4, one file for each package.
// It is kept as data because a shallow clone does not have that commit.
const recordDir = "scripts/api/testdata/f4420a4"

func main() {
	checkout := flag.String("record", "", "record the API of the checkout in this `directory`")
	flag.Parse()

	var err error
	if *checkout != "" {
		err = record(*checkout, recordDir)
	} else {
		err = check()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func check() error {
	recorded, err := readRecord(recordDir)
	if err != nil {
		return err
	}
	current, err := loadPublic(".")
	if err != nil {
		return err
	}
	changes := incompatibleChanges(recorded, current)
	for _, change := range changes {
		fmt.Println(change)
	}
	if len(changes) > 0 {
		return fmt.Errorf("these changes break programs that were written against the API in %s", recordDir)
	}
	return nil
}

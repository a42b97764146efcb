package hooks

import (
	"strings"
	"testing"
)

func TestWhichPushIsADryRun(t *testing.T) {
	for options, want := range map[string]bool{
		"origin main": false, "--dry-run origin": true, "origin --dry": true, "-n": true, "-fnv": true,
		"--no-verify": false, "-n --no-dry-run": false, "--delete": false, "-- -n": false,
		"-o -n": false, "-onote": false, "-no note": true, "--push-option --dry-run": false,
	} {
		if got := parsePushOptions(strings.Fields(options)).dryRun; got != want {
			t.Errorf("git push %s: got %v", options, got)
		}
	}
}

package e2e

import "testing"

func TestSixteenDuplicatesRunOnce(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	var racers []*process
	for range 16 {
		racers = append(racers, repo.start("run", "--json", "--", "sh", "-c", count+"; echo edit >>README"))
	}
	replays, receipts := 0, map[string]bool{}
	for _, racer := range racers {
		end := racer.wait().exits(0)
		if receipts[end.field("receipt_id")] = true; end.field("replayed") == "true" {
			replays++
		}
	}
	repo.ran(1)
	if replays != 15 || len(receipts) != 1 {
		t.Fatalf("%d replays of %d receipts, want 15 of 1", replays, len(receipts))
	}
}

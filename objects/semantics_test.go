package objects

import "testing"

func TestNeedsAreTheSameInAnyOrderAndOnAnyPlatform(t *testing.T) {
	sum := func(needs ...Semantics) Digest {
		digest, err := SumNeeds(needs)
		if err != nil {
			t.Fatal(err)
		}
		return digest
	}
	build, lint := Semantics{Name: "build", Files: "a"}, Semantics{Name: "lint", Files: "a"}
	onMac, changed := build, build
	onMac.Platform = "darwin/arm64"
	changed.Files = "b"
	if sum(build, lint) != sum(lint, onMac, lint) {
		t.Error("the order, a repeat or the platform changes the digest")
	}
	if sum(build, lint) == sum(changed, lint) {
		t.Error("a need's files do not change the digest")
	}
	if sum() != "" {
		t.Error("a check without needs has a digest of them")
	}
}

package outputs

import "testing"

func TestAShareHasWhatLiesAtOrBelowItsPaths(t *testing.T) {
	paths := []string{"dist", "docs/api.md"}
	for name, want := range map[string]bool{
		"dist": true, "dist/lib/index.js": true, "docs/api.md": true,
		"distribution": false, "src/dist": false, "docs": false, "docs/api.md.bak": false,
	} {
		if got := isAmong(name, paths); got != want {
			t.Errorf("%s: among them is %v, want %v", name, got, want)
		}
	}
}

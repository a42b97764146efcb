package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Under version 2 a check runs in another kind of checkout, and the gate decides
// in another way. Neither may depend on how the user has set Git up.
func TestScriptUnderVersion2(t *testing.T) {
	const policyFile = ".pncc.toml --\n"
	dir := t.TempDir()
	for _, name := range []string{"setup_awkward", "setup_hook_options", "setup_remote", "setup_replace", "tool_git_crypt", "tool_lfs"} {
		script, err := os.ReadFile(filepath.Join("testdata", "script", name+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		before, policy, found := strings.Cut(string(script), policyFile)
		if !found {
			t.Fatalf("%s has no policy", name)
		}
		if err := os.WriteFile(filepath.Join(dir, name+".txtar"), []byte(before+policyFile+"version = 2\n"+policy), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	runScripts(t, dir)
}

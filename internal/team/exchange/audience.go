package exchange

import (
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
)

// An Intent says whether the user wants receipts to go to a remote unasked.
type Intent int

// The intents.
const (
	// Undeclared means that the remote gets receipts only if it has a ledger already.
	Undeclared Intent = iota
	Wanted
	Unwanted
)

// Intent reads from the settings whether r is meant to have receipts. The name is
// what the user called r, which may be a URL. Preferred is the setting pncc.remote.
func (r *Remote) Intent(name, preferred string) Intent {
	config := r.store.Repo.Config
	configured := remoteNames(config)
	isThis := func(other string) bool {
		if other == name {
			return true
		}
		remote, err := r.store.Repo.Remote(other)
		return !slices.Contains(configured, name) && err == nil && remote.URL == r.URL
	}
	for _, other := range configured {
		values := config.All("remote." + other + ".pncc")
		if len(values) == 0 || !isThis(other) {
			continue
		}
		if wanted, _ := git.ParseBool(values[len(values)-1]); wanted {
			return Wanted
		}
		return Unwanted
	}
	usual := []string{"origin"}
	if len(configured) == 1 {
		usual = configured
	}
	if preferred != "" && isThis(preferred) || slices.ContainsFunc(usual, isThis) {
		return Wanted
	}
	return Undeclared
}

func remoteNames(config git.Config) []string {
	var names []string
	for _, setting := range config {
		rest, isRemote := strings.CutPrefix(setting.Key, "remote.")
		name, isURL := strings.CutSuffix(rest, ".url")
		if isRemote && isURL && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

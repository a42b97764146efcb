package environ

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

func (r Rules) mayTestGo() bool {
	return readText(r.dir()+"/go.mod") != "" || r.reach().calls("go gotestsum")
}

func cargoConfigs(values map[string]string) []string {
	home := cmp.Or(values["CARGO_HOME"], values["HOME"]+"/.cargo")
	return []string{home + "/config.toml", home + "/config", ".cargo/config.toml", ".cargo/config"}
}

// keepCargoApart has Cargo build in the checkout if the user's config names another folder.
// Cargo goes by modification times, so trees that share one run each other's binaries.
func (r Rules) keepCargoApart(values map[string]string) {
	namesFolder := func(file string) bool {
		text := readText(file)
		return strings.Contains(text, "target-dir") || strings.Contains(text, "build-dir")
	}
	if !slices.ContainsFunc(r.located(cargoConfigs(values)), namesFolder) {
		return
	}
	values["CARGO_TARGET_DIR"] = cmp.Or(values["CARGO_TARGET_DIR"], filepath.Join(r.Checkout, "target"))
	values["CARGO_BUILD_BUILD_DIR"] = cmp.Or(values["CARGO_BUILD_BUILD_DIR"], values["CARGO_TARGET_DIR"])
}

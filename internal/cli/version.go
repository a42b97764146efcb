package cli

import "runtime/debug"

// version is set by the release script.
var version string

// currentVersion falls back to what "go install" recorded.
func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

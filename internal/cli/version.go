package cli

import "runtime/debug"

// version is set by scripts/release and scripts/install.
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

func versionCommand() command {
	return command{
		name: "version", summary: "print the version",
		about:   "git pncc --version does the same.",
		example: "git pncc version",
		standalone: func(out *output, _ operands) error {
			return emit(out, struct {
				Version string `json:"version"`
			}{currentVersion()}, "git pncc version "+currentVersion()+"\n")
		},
	}
}

package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Environ is this process's environment without the variables that tie Git to
// one repository. A program started with it finds its repository by its
// directory. Settings given by "git -c" stay, since they often hold a login.
func Environ() []string {
	return without(os.Environ(),
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
		"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE",
		"GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH",
		"GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE")
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// absolute anchors the relative paths in env at dir, because our Git runs at
// the top of the work tree.
func absolute(env []string, dir string) []string {
	for i, entry := range env {
		switch name, path, _ := strings.Cut(entry, "="); name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY":
			if !filepath.IsAbs(path) {
				env[i] = name + "=" + filepath.Join(dir, path)
			}
		}
	}
	return env
}

// Package cache owns a repository's folder under the user's cache directory:
// the logs of its sessions, the outputs of its checks, and the slots that hold
// its kept checkouts. Nothing in it is evidence, so deleting any of it is safe.
//
//	ROOT/tidied                  when old things were last removed
//	ROOT/HASH/repository         the path of the repository
//	ROOT/HASH/logs/SESSION       a session's output
//	ROOT/HASH/logs/SESSION.KIND  what is kept beside that, such as the patch for --fix
//	ROOT/HASH/outputs/NAME       the outputs of a check
//	ROOT/HASH/setups/NAME        the files among which a setup last succeeded
//	ROOT/HASH/NAME               a slot
package cache

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/git-pncc/objects"
)

const (
	markerName  = "repository"
	logsName    = "logs"
	outputsName = "outputs"
	setupsName  = "setups"
	hashLength  = 16
)

// A Dir is one repository's folder. It is made when something is first written.
type Dir struct {
	path       string
	repository string
}

// Locate returns the folder of the repository whose common Git directory is
// commonDir. setting is the value of pncc.cache, and may be empty.
func Locate(setting, commonDir string) (Dir, error) {
	root, err := rootOf(setting)
	if err != nil {
		return Dir{}, Unusable(err)
	}
	if !filepath.IsAbs(root) {
		return Dir{}, objects.Refuse(objects.BadUsage, "pncc.cache is %q, which is not an absolute path", setting).
			Then("set pncc.cache, or PNCC_CACHE, to a path that starts with / or ~/")
	}
	// Users who share both a repository and a cache directory get a folder each.
	return Dir{filepath.Join(root, hash(fmt.Sprint(os.Getuid()), commonDir)), commonDir}, nil
}

func rootOf(setting string) (string, error) {
	if setting == "" {
		dir, err := os.UserCacheDir()
		return filepath.Join(dir, "git-pncc"), err
	}
	if rest, ok := strings.CutPrefix(setting, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return setting, nil
}

// hash makes a file name of any values.
func hash(values ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", values)))[:hashLength]
}

// Path is where the folder is.
func (d Dir) Path() string { return d.path }

func (d Dir) logs() string    { return filepath.Join(d.path, logsName) }
func (d Dir) outputs() string { return filepath.Join(d.path, outputsName) }
func (d Dir) setups() string  { return filepath.Join(d.path, setupsName) }

// Root is the cache directory, which holds the folders of all repositories.
func (d Dir) Root() string { return filepath.Dir(d.path) }

// Unusable is the refusal for a failure to read or write the cache.
func Unusable(err error) *objects.Refusal {
	return objects.Refuse(objects.WriteFailed, "the cache directory cannot be used: %w", err).
		Then("free some space there, or name another: git config --global pncc.cache /PATH")
}

// make creates a folder within d, for its owner alone, and returns its path.
func (d Dir) make(name string) (string, error) {
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return "", err
	}
	if !isOwnFolder(d.path) {
		return "", fmt.Errorf("%q is not a folder of your own", d.path)
	}
	if d.marker() != d.repository {
		if err := os.WriteFile(filepath.Join(d.path, markerName), []byte(d.repository), 0o600); err != nil {
			return "", err
		}
	}
	inner := filepath.Join(d.path, name)
	if err := os.Mkdir(inner, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return inner, nil
}

// save puts a file at path, in the named folder, once write has filled it.
func (d Dir) save(folder, path string, write func(io.Writer) error) error {
	dir, err := d.make(folder)
	if err != nil {
		return Unusable(err)
	}
	file, err := os.CreateTemp(dir, filepath.Base(path)+".*")
	if err != nil {
		return Unusable(err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	buffer := bufio.NewWriterSize(file, 256<<10)
	err = errors.Join(write(buffer), buffer.Flush(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if _, isRefusal := errors.AsType[*objects.Refusal](err); err == nil || isRefusal {
		return err
	}
	return Unusable(err)
}

// marker returns the repository that the folder says it is for, or "".
func (d Dir) marker() string {
	data, _ := os.ReadFile(filepath.Join(d.path, markerName))
	return string(data)
}

// isOwnFolder guards against a folder that someone else has put in a shared place.
func isOwnFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

// list returns the paths in a folder, and none if it cannot be read.
func list(dir string) []string {
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(dir, entry.Name())
	}
	return paths
}

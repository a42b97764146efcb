package batch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/git-pncc/objects"
)

const (
	// maxTask bounds a task's file, which is held in memory so that the user may
	// switch branch while the batch runs.
	maxTask = 16 << 20
	// maxName leaves room for ".lock" in the file of a branch.
	maxName = 250
)

// A Task is the content of one file, which the command gets on its standard input.
type Task struct {
	Name, Path string
	Text       []byte
}

// ReadTasks reads each file that is named, or is in a folder that is named. The
// tasks come back in order of name.
func ReadTasks(paths []string) ([]Task, error) {
	var tasks []Task
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			task, err := readTask(file)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, task)
		}
	}
	sortByName(tasks)
	return tasks, checkClashes(tasks)
}

// sortByName compares the numbers in names by their value, so that 2 comes before 10.
func sortByName(tasks []Task) {
	number := regexp.MustCompile(`\d+`)
	const width = 20
	padded := make(map[string]string, len(tasks))
	for _, task := range tasks {
		padded[task.Name] = number.ReplaceAllStringFunc(task.Name, func(digits string) string { return fmt.Sprintf("%0*s", width, digits) })
	}
	slices.SortStableFunc(tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(padded[a.Name], padded[b.Name]), cmp.Compare(a.Name, b.Name))
	})
}

// filesAt lists a folder's tasks, or gives path itself if it is no folder. It
// leaves out inner folders, and what editors and file managers leave behind.
func filesAt(path string) ([]string, error) {
	if !isFolder(path) {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		file := filepath.Join(path, name)
		if !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, "~") && (entry.Type().IsRegular() || !isFolder(file)) {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, objects.Refuse(objects.InputUnreadable, "the folder %q holds no task", path).About(path).
			Then("put each task in a file of its own there")
	}
	return files, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func readTask(path string) (Task, error) {
	content, err := readRegular(path)
	if err != nil {
		return Task{}, unreadable(path, err)
	}
	content = plain(content)
	if len(bytes.TrimSpace(content)) == 0 {
		return Task{}, objects.Refuse(objects.InputUnreadable, "the task %q is empty", path).About(path).
			Then("write the task in that file, or remove it")
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if !namesBranch(name) {
		return Task{}, objects.Refuse(objects.BadUsage, "the name of the task %q cannot be part of a branch's name", path).About(path).
			Then("rename the file, with letters, digits and hyphens")
	}
	return Task{Name: name, Path: path, Text: content}, nil
}

// plain drops a byte-order mark and the CR of each CRLF, so that a task stays the
// same whichever editor has saved it, and whichever clone has checked it out.
func plain(content []byte) []byte {
	if !utf8.Valid(content) {
		return content
	}
	return bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

// readRegular takes only a regular file, since a pipe might never end.
func readRegular(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxTask:
		return nil, fmt.Errorf("it is larger than %d MiB", maxTask>>20)
	}
	content := make([]byte, info.Size())
	_, err = io.ReadFull(file, content)
	return content, err
}

func unreadable(path string, err error) error {
	return objects.Refuse(objects.InputUnreadable, "the task %q cannot be read: %w", path, err).About(path).
		Then("name readable files, or folders of them, before the --")
}

// checkClashes ignores case, as some file systems do for the files of branches.
func checkClashes(tasks []Task) error {
	paths := map[string]string{}
	for _, task := range tasks {
		name := strings.ToLower(task.Name)
		if other, taken := paths[name]; taken {
			return objects.Refuse(objects.BadUsage, "%q and %q would both be the task %q", other, task.Path, task.Name).
				About(other, task.Path).Then("rename one of them, or give each a batch of its own with --name")
		}
		paths[name] = task.Path
	}
	return nil
}

// namesBranch reports whether name can be one part of a branch's name and of a request's id.
func namesBranch(name string) bool {
	return !strings.Contains(name, "/") && len(name) <= maxName && objects.CheckField("the name", name) == nil &&
		plumbing.NewBranchReferenceName(branchRoot+name).Validate() == nil
}

// A Name names a batch. The ids of its requests and its branches follow from it.
type Name string

const branchRoot = "pncc/"

// ChooseName checks the name that was given. Without one, a batch is called
// after the folder of its first task.
func ChooseName(given string, first Task) (Name, error) {
	path, err := filepath.Abs(first.Path)
	if err != nil {
		return "", err
	}
	name := cmp.Or(given, filepath.Base(filepath.Dir(path)))
	if !namesBranch(name) {
		return "", objects.Refuse(objects.BadUsage, "%q cannot name a batch, because it must be one part of a branch's name", name).
			Then("give --name a name of letters, digits and hyphens")
	}
	return Name(name), nil
}

// Prefix is how the id of each of the batch's requests starts.
func (n Name) Prefix() string { return string(n) + "/" }

// id is that of a task's own run, or for a number above 0, that of one of its fixes.
func (n Name) id(task string, fix int) string {
	if fix == 0 {
		return n.Prefix() + task
	}
	return fmt.Sprintf("%s%s/fix-%d", n.Prefix(), task, fix)
}

func (n Name) branch(task string) string { return branchRoot + n.id(task, 0) }

package environ

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A reach is the words of a command, and of the scripts and Makefiles that it names, directly or not.
type reach struct {
	words []string
	// folders are the checkout's top, where the command starts, and where it goes, as in "cd web && npm test".
	folders []string
	// scripts are those of the package.json in the last two.
	scripts map[string]gjson.Result
}

func (r Rules) dir() string { return filepath.Join(r.Checkout, r.Folder) }

func (r Rules) reach() reach { return reachOf(r.Run, r.Checkout, r.dir()) }

func reachOf(command, top, dir string) reach {
	takeAFolder := []string{"cd", "-C", "--prefix", "--dir", "--cwd", "-w", "--workspace"}
	found := reach{folders: []string{top, dir}, scripts: scriptsOf(dir)}
	seen := map[string]bool{}
	previous := ""
	for queue := words(command); len(queue) > 0; previous, queue = queue[0], queue[1:] {
		word := queue[0]
		if slices.Contains(takeAFolder, previous) {
			found.enter(filepath.Join(dir, word))
		}
		if !seen[word] {
			seen[word] = true
			found.words = append(found.words, word)
			queue = append(queue, words(found.scripts[word].String()+"\n"+scriptFile(word, dir))...)
		}
	}
	return found
}

func (r *reach) enter(folder string) {
	if !slices.Contains(r.folders, folder) {
		r.folders = append(r.folders, folder)
		maps.Copy(r.scripts, scriptsOf(folder))
	}
}

func words(script string) []string {
	return strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()@'\"`", r) })
}

func (r reach) calls(tools list) bool {
	patterns := tools.patterns()
	return slices.ContainsFunc(r.words, func(word string) bool { return matchesAny(patterns, path.Base(word)) })
}

func scriptsOf(dir string) map[string]gjson.Result {
	return gjson.Get(readText(dir+"/package.json"), "scripts").Map()
}

// scriptFile returns the commands in the file that a word stands for, if there is one.
func scriptFile(word, dir string) string {
	switch {
	case word == "make":
		return cmp.Or(readText(dir+"/GNUmakefile"), readText(dir+"/makefile"), readText(dir+"/Makefile"))
	case word == "just":
		return cmp.Or(readText(dir+"/justfile"), readText(dir+"/Justfile"))
	case list("*.sh *.mk").has(word):
		return readText(filepath.Join(dir, word))
	case strings.Contains(word, "/") && path.Ext(word) == "":
		if text := readText(filepath.Join(dir, word)); strings.HasPrefix(text, "#!") {
			return text
		}
	}
	return ""
}

// readText returns the start of a plain file, and "" for any other.
func readText(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return strings.TrimPrefix(string(content), "\ufeff")
}

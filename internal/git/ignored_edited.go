package git

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// This file knows a copy of an ignored file although it has been edited. It does so only
// for settings and keys: a run's real work often resembles an earlier build, or an ignored plan.

const (
	// maxSettings is the size of the largest file that is compared by its lines.
	maxSettings = 64 << 10
	// maxSearched bounds the lines that are looked for in the tracked files.
	maxSearched = 500
	// tokenWeight is the weight of a line that may be a secret all by itself.
	tokenWeight = 32
)

// Contents has the bytes of files, by path.
type Contents map[string][]byte

// settingsAmong picks the small files that are named as those of settings, keys or data are.
// It reads the intact ones that were not read before.
func (r *Repo) settingsAmong(before Contents, intact []string) (settings []lineSet) {
	if len(before)+len(intact) == 0 {
		return nil
	}
	name := regexp.MustCompile(`(?i)env|secret|credential|passw|token|key|auth|local|conf|settings|rc$|` +
		`\.(pem|json|ya?ml|toml|xml|ini|cfg|properties|tfvars|tfstate|csv|sql)$`)
	for _, path := range lists.Set(slices.AppendSeq(slices.Clone(intact), maps.Keys(before))) {
		if isGenerated(path) || !name.MatchString(path) {
			continue
		}
		content, wasRead := before[path]
		if !wasRead {
			content = r.readSmall(path)
		}
		if len(content) <= maxSettings {
			settings = append(settings, linesOf(content))
		}
	}
	return settings
}

// isGenerated reports whether a path is in one of the usual folders of packages or of build output.
func isGenerated(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		switch name {
		case "node_modules", "bower_components", "site-packages", "vendor", "Pods", "__pycache__",
			"build", "coverage", "dist", "out", "target", ".next", ".gradle":
			return true
		}
	}
	return false
}

// A lineSet has the weight of each line of a file, without the white space around it.
type lineSet map[string]int

// linesOf leaves out comments, which a template shares with the file that it was made from.
func linesOf(content []byte) lineSet {
	lines := lineSet{}
	for line := range bytes.Lines(content) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && !bytes.ContainsRune(line, 0) {
			lines[string(line)] = text.Weight(line)
		}
	}
	return lines
}

func (s lineSet) weight() int { return s.weightIn(s) }

func (s lineSet) weightIn(other lineSet) (weight int) {
	for line := range s {
		weight += other[line]
	}
	return weight
}

// isMadeFrom reports whether a third of the file comes from the original.
func (s lineSet) isMadeFrom(original lineSet) bool {
	shared := s.weightIn(original)
	return shared >= minTelling && 3*shared >= s.weight()
}

// reveals reports whether the file has half of an original's private lines, or a long one.
func (s lineSet) reveals(private lineSet) bool {
	for line := range s {
		if private[line] >= tokenWeight {
			return true
		}
	}
	taken := s.weightIn(private)
	return taken >= minTelling && 2*taken >= private.weight()
}

// findEdited picks the paths that are edited copies of the settings. Lines that start has anyway are no secret.
func (r *Repo) findEdited(settings []lineSet, paths []string, start objects.ID) (edited []string, err error) {
	if len(settings) == 0 {
		return nil, nil
	}
	all := lineSet{}
	for _, original := range settings {
		maps.Copy(all, original)
	}
	private := make([]lineSet, len(settings))
	for _, path := range paths {
		file := linesOf(r.readSmall(path))
		if !file.isMadeFrom(all) {
			continue
		}
		for i, original := range settings {
			if !file.isMadeFrom(original) {
				continue
			}
			if private[i] == nil {
				if private[i], err = r.absentFrom(start, original); err != nil {
					return nil, err
				}
			}
			if file.reveals(private[i]) {
				edited = append(edited, path)
				break
			}
		}
	}
	return edited, nil
}

// readSmall returns nil for what is no small, readable file.
func (r *Repo) readSmall(path string) []byte {
	if size := r.tellingSize(path); size == 0 || size > maxSettings {
		return nil
	}
	content, _ := os.ReadFile(r.path(path))
	return content
}

// absentFrom returns those of the longest lines that no file of the commit has.
func (r *Repo) absentFrom(commit objects.ID, lines lineSet) (lineSet, error) {
	longest := slices.SortedFunc(maps.Keys(lines), func(a, b string) int {
		return cmp.Or(cmp.Compare(lines[b], lines[a]), cmp.Compare(a, b))
	})
	longest = longest[:min(len(longest), maxSearched)]
	found, err := r.asUser("grep", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules",
		"-h", "-I", "-F", "-f", "-", string(commit), "--", ":/").lines(longest).output()
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	public, absent := linesOf(found), lineSet{}
	for _, line := range longest {
		if _, isPublic := public[line]; !isPublic {
			absent[line] = lines[line]
		}
	}
	return absent, nil
}

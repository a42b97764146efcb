package members

import (
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"example.com/git-pncc/internal/sys/lists"
)

// inSubmodules returns the modules that lie in a submodule, and that a go.work or one
// of the others names. Nothing else in the commit tells that they are there.
func (s *goSearch) inSubmodules(others []*goModule) (modules []*goModule, err error) {
	if len(s.submodules) == 0 {
		return nil, nil
	}
	var named []string
	for _, work := range s.works {
		named = append(named, work.folders()...)
	}
	for _, other := range others {
		// Either link reports a file that cannot be parsed, or it stands alone and may be too new for us.
		if file, err := modfile.Parse("", other.manifest.data, nil); err == nil {
			replacements := foldersOf(other.folder, file.Replace)
			if err := s.reader.chargeFolders(replacements); err != nil {
				return nil, err
			}
			named = append(named, replacements...)
		}
	}
	for _, folder := range lists.Set(named) {
		if err := s.reader.charge(len(folder) * strings.Count(folder, "/")); err != nil {
			return nil, err
		}
		submodule := s.submoduleOf(folder)
		if submodule == "" || slices.ContainsFunc(strings.Split(folder, "/"), goIgnores) {
			continue
		}
		if err := s.reader.admit(folder); err != nil {
			return nil, err
		}
		modules = append(modules, &goModule{folder: folder, submodule: submodule, work: s.submodules[submodule]})
	}
	return modules, nil
}

// submoduleOf returns the submodule that a folder is or lies in, or "".
func (s *goSearch) submoduleOf(folder string) string {
	for ; folder != ""; folder = folder[:max(0, strings.LastIndexByte(folder, '/'))] {
		if _, isOne := s.submodules[folder]; isOne {
			break
		}
	}
	return folder
}

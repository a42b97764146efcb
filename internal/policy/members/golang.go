package members

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// A goModule is a folder that has a go.mod.
type goModule struct {
	folder string
	// manifest is nil if the module lies in a submodule.
	manifest  *manifest
	submodule string
	// work is the go.work that Go would find from the folder, or nil.
	work *goWork
	// sources are the Go files of its packages.
	sources []objects.ID
	// replacements are the folders that its go.mod puts in place of modules.
	replacements []string
}

// A goWork is a go.work file.
type goWork struct {
	folder   string
	manifest *manifest
	// uses has the folders of its modules, from the top.
	uses map[string]bool
	// replacements are as in a goModule.
	replacements []string
}

// folders lists all that it names.
func (w *goWork) folders() []string {
	return slices.AppendSeq(slices.Clone(w.replacements), maps.Keys(w.uses))
}

// A goScope is the nearest go.mod and the nearest go.work, at a folder or above it.
type goScope struct {
	module *goModule
	work   *goWork
}

// A goSearch finds the modules of a tree.
type goSearch struct {
	reader  *reader
	modules []*goModule
	works   []*goWork
	// submodules has the go.work above each submodule, or nil.
	submodules map[string]*goWork
}

func (r *reader) goWorkspace(root objects.ID) (*Workspace, error) {
	s := &goSearch{reader: r, submodules: map[string]*goWork{}}
	if err := walk(r, folder[goScope]{path: ".", id: root}, s); err != nil {
		return nil, err
	}
	modules, err := r.withPackages(s.modules)
	if err != nil {
		return nil, err
	}
	if err := s.read(modules); err != nil {
		return nil, err
	}
	inner, err := s.inSubmodules(modules)
	if err != nil {
		return nil, err
	}
	if modules = append(modules, inner...); len(modules) == 0 {
		return nil, invalid("no folder has a go.mod and a package").
			Then(`commit one, or remove the key "each" from the check`)
	}
	slices.SortFunc(modules, func(a, b *goModule) int { return strings.Compare(a.folder, b.folder) })
	return s.link(modules)
}

func (s *goSearch) visit(at *folder[goScope], tree objects.Tree) error {
	if found := findManifest(at.path, tree, "go.work"); found != nil {
		at.state.work = &goWork{folder: at.path, manifest: found}
		s.works = append(s.works, at.state.work)
	}
	if found := findManifest(at.path, tree, "go.mod"); found != nil {
		at.state.module = &goModule{folder: at.path, manifest: found, work: at.state.work}
		s.modules = append(s.modules, at.state.module)
		if err := s.reader.admit(at.path); err != nil {
			return err
		}
	}
	if module := at.state.module; module != nil {
		for _, entry := range tree {
			if strings.HasSuffix(entry.Name, ".go") && !isFolder(entry) && !goIgnores(entry.Name) {
				module.sources = append(module.sources, entry.ID)
			}
		}
	}
	return nil
}

func (s *goSearch) enter(from *folder[goScope], entry objects.Entry) (inner goScope, goesIn bool, err error) {
	if !entry.IsDir() {
		s.submodules[path.Join(from.path, entry.Name)] = from.state.work
		err = s.reader.charge(folderWork + pathWork*(len(from.path)+len(entry.Name)))
	}
	return from.state, !goIgnores(entry.Name), err
}

// goIgnores reports whether the pattern "./..." passes over a name.
func goIgnores(name string) bool {
	return name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor"
}

// read parses the go.mod of each of these modules, and every go.work.
func (s *goSearch) read(modules []*goModule) (err error) {
	manifests := lists.Map(modules, func(m *goModule) *manifest { return m.manifest })
	for _, work := range s.works {
		manifests = append(manifests, work.manifest)
	}
	if err := s.reader.load(manifests...); err != nil {
		return err
	}
	for _, m := range manifests {
		// Go would take such a file for one line, which may be all a comment.
		if bytes.Contains(bytes.TrimSpace(m.data), []byte("\r")) && !bytes.Contains(m.data, []byte("\n")) {
			return m.refuse("its lines end in CR alone").Then("save it with LF or CRLF")
		}
	}
	for _, work := range s.works {
		file, err := modfile.ParseWork("", work.manifest.data, nil)
		if err != nil {
			return goSyntaxError(work.manifest, err)
		}
		work.replacements = foldersOf(work.folder, file.Replace)
		work.uses = map[string]bool{}
		for _, use := range file.Use {
			work.uses[path.Join(work.folder, use.Path)] = true
		}
		if err := s.reader.chargeFolders(work.folders()); err != nil {
			return err
		}
	}
	return nil
}

func goSyntaxError(m *manifest, err error) error {
	position := ""
	if list, isList := errors.AsType[modfile.ErrorList](err); isList && len(list) > 0 {
		position = fmt.Sprintf(":%d:%d", list[0].Pos.Line, list[0].Pos.LineRune)
		err = list[0].Err
	}
	return m.refuseAt(position, "%v", err).Then("correct the file; if Go accepts it, upgrade git-pncc")
}

// link works out which module depends on which.
func (s *goSearch) link(modules []*goModule) (w *Workspace, err error) {
	w = new(Workspace)
	index := newIndex()
	for i, module := range modules {
		isOmitted := module.work != nil && !module.isUsed()
		member := Member{Folder: module.folder, Submodule: module.submodule, OutsideGoWork: isOmitted}
		if module.manifest == nil {
			w.TopDeps = append(w.TopDeps, i)
		} else {
			// It is parsed only below, because all syntax trees together would be large.
			member.Name, member.Manifest = modfile.ModulePath(module.manifest.data), module.manifest.path
		}
		w.Members = append(w.Members, member)
		index.add(i, member)
	}
	if w.IsOnePackage() { // It has no links, so a go.mod that is too new for us is no obstacle.
		return w, nil
	}
	imported, err := s.reader.imports(modules, index)
	if err != nil {
		return nil, err
	}
	for i, module := range modules {
		deps := &dependencies{reader: s.reader}
		deps.add(imported[i])
		if err := module.addRequired(deps, index); err != nil {
			return nil, err
		}
		if w.Members[i].Deps, err = deps.without(i); err != nil {
			return nil, err
		}
	}
	w.Manifests = s.manifests()
	return w, nil
}

func (m *goModule) isUsed() bool { return m.work != nil && m.work.uses[m.folder] }

// addRequired adds the members that the module requires, also under another name.
// It notes the replacements on the way.
func (m *goModule) addRequired(deps *dependencies, index index) error {
	if m.manifest == nil {
		return nil
	}
	file, err := modfile.Parse("", m.manifest.data, nil)
	if err != nil {
		return goSyntaxError(m.manifest, err)
	}
	m.replacements = foldersOf(m.folder, file.Replace)
	if err := deps.reader.chargeFolders(m.replacements); err != nil {
		return err
	}
	required := map[string]bool{}
	for _, require := range file.Require {
		required[require.Mod.Path] = true
		deps.add(index.byName[require.Mod.Path])
	}
	for _, replace := range file.Replace {
		if required[replace.Old.Path] && modfile.IsDirectoryPath(replace.New.Path) {
			deps.add(index.byFolder[path.Join(m.folder, replace.New.Path)])
		}
	}
	return nil
}

// foldersOf returns the folders among the replacements of a file in one folder.
func foldersOf(from string, replacements []*modfile.Replace) (folders []string) {
	for _, replace := range replacements {
		if modfile.IsDirectoryPath(replace.New.Path) {
			folders = append(folders, path.Join(from, replace.New.Path))
		}
	}
	return folders
}

// manifests lists the files that Go may read of a module that it does not build: of all
// that a go.work uses, even of those that are no members, and of any replacement. It reads
// no other, so an upgrade in a module that stands alone need not run all the others.
func (s *goSearch) manifests() (paths []string) {
	var folders []string
	for _, module := range s.modules {
		folders = append(folders, module.replacements...)
	}
	for _, work := range s.works {
		folders = append(folders, work.folders()...)
	}
	for _, folder := range folders {
		paths = append(paths, path.Join(folder, "go.mod"), path.Join(folder, "go.sum"))
	}
	return lists.Set(paths)
}

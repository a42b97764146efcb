package main

import (
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const (
	module       = "example.com/git-pncc"
	recordSuffix = ".export"
)

// publicPackages are the packages that another module is meant to import.
var publicPackages = []string{"./objects", "./refs", "./verify", "./replay", "./hooks"}

// loadPublic loads the public packages of the checkout in dir.
func loadPublic(dir string) ([]*types.Package, error) {
	return load(dir, token.NewFileSet())
}

func load(dir string, files *token.FileSet, buildFlags ...string) ([]*types.Package, error) {
	config := &packages.Config{Dir: dir, Fset: files, Mode: packages.NeedName | packages.NeedTypes, BuildFlags: buildFlags}
	loaded, err := packages.Load(config, publicPackages...)
	if err != nil {
		return nil, fmt.Errorf("load packages: %w", err)
	}
	var result []*types.Package
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("load %s: %w", pkg.PkgPath, pkg.Errors[0])
		}
		result = append(result, pkg.Types)
	}
	return result, nil
}

// record writes the export data of the checkout's public packages to dir.
func record(checkout, dir string) error {
	files := token.NewFileSet()
	public, err := load(checkout, files, "-trimpath") // A record must not hold the paths of this machine.
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, pkg := range public {
		var data bytes.Buffer
		if err := gcexportdata.Write(&data, files, pkg); err != nil {
			return fmt.Errorf("encode %s: %w", pkg.Path(), err)
		}
		file := filepath.Join(dir, path.Base(pkg.Path())+recordSuffix)
		if err := os.WriteFile(file, data.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// readRecord reads the packages that record wrote to dir.
func readRecord(dir string) ([]*types.Package, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var recorded []*types.Package
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		importPath := module + "/" + strings.TrimSuffix(entry.Name(), recordSuffix)
		pkg, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{}, importPath)
		if err != nil {
			return nil, fmt.Errorf("decode %s: %w", entry.Name(), err)
		}
		recorded = append(recorded, pkg)
	}
	return recorded, nil
}

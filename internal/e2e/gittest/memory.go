package gittest

import (
	"iter"
	"maps"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// Files maps paths to contents.
type Files map[string]string

// A content that starts with Link is a symbolic link, and Submodule is one.
const (
	Link      = "\x01link to "
	Submodule = "\x01submodule"
)

// With returns a copy with some files changed.
func (f Files) With(changed Files) Files {
	all := maps.Clone(f)
	maps.Copy(all, changed)
	return all
}

// A Memory holds trees and files without a repository.
type Memory struct {
	// Reads counts how often each object has been read.
	Reads   map[objects.ID]int
	objects map[objects.ID]objects.Object
}

// NewMemory returns an empty one.
func NewMemory() *Memory {
	return &Memory{Reads: map[objects.ID]int{}, objects: map[objects.ID]objects.Object{}}
}

// Add stores objects.
func (m *Memory) Add(all ...objects.Object) {
	for _, object := range all {
		m.objects[object.ID] = object
	}
}

// Put stores one tree.
func (m *Memory) Put(entries objects.Tree) objects.ID {
	tree := objects.SHA1.Tree(entries)
	m.Add(tree)
	return tree.ID
}

// Folder is a tree's entry for another.
func Folder(name string, id objects.ID) objects.Entry {
	return objects.Entry{Mode: filemode.Dir, Name: name, ID: id}
}

// Tree stores the files, and returns their tree.
func (m *Memory) Tree(files Files) objects.ID {
	var entries objects.Tree
	folders := map[string]Files{}
	for path, content := range files {
		if folder, rest, isNested := strings.Cut(path, "/"); isNested {
			if folders[folder] == nil {
				folders[folder] = Files{}
			}
			folders[folder][rest] = content
			continue
		}
		blob := objects.SHA1.Blob([]byte(content))
		m.Add(blob)
		entry := blob.Entry(path)
		if strings.HasPrefix(content, Link) {
			entry.Mode = filemode.Symlink
		} else if strings.HasPrefix(content, Submodule) {
			entry.Mode = filemode.Submodule
		}
		entries = append(entries, entry)
	}
	for name, inner := range folders {
		entries = append(entries, Folder(name, m.Tree(inner)))
	}
	return m.Put(entries)
}

// Files is the reverse of Tree.
func (m *Memory) Files(id objects.ID) (Files, error) {
	tree, err := m.objects[id].Tree()
	if err != nil {
		return nil, err
	}
	files := Files{}
	for _, entry := range tree {
		if !entry.IsDir() {
			files[entry.Name] = string(m.objects[entry.ID].Data)
			continue
		}
		inner, err := m.Files(entry.ID)
		if err != nil {
			return nil, err
		}
		for path, content := range inner {
			files[entry.Name+"/"+path] = content
		}
	}
	return files, nil
}

// Trees is that of a git.Repo.
func (m *Memory) Trees(ids []objects.ID) (trees []objects.Tree, err error) {
	trees = make([]objects.Tree, len(ids))
	for i, id := range ids {
		m.Reads[id]++
		if trees[i], err = m.objects[id].Tree(); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// TreesUpTo is that of a git.Repo.
func (m *Memory) TreesUpTo(ids []objects.ID, limit int) ([]objects.Tree, error) {
	for _, id := range ids {
		if limit -= len(m.objects[id].Data); limit < 0 {
			return nil, objects.Refuse(objects.LimitExceeded, "object %s is too large", id)
		}
	}
	return m.Trees(ids)
}

// Blobs is that of a git.Repo.
func (m *Memory) Blobs(ids []objects.ID, limit int) iter.Seq2[int, git.Got] {
	return func(yield func(int, git.Got) bool) {
		for i, id := range ids {
			m.Reads[id]++
			got := git.Got{Object: m.objects[id]}
			if len(got.Data) > limit {
				got = git.Got{Err: objects.Refuse(objects.LimitExceeded, "object %s is too large", id)}
			}
			if !yield(i, got) {
				return
			}
		}
	}
}

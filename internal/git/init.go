package git

import "slices"

// ListFiles returns the tracked files, and the untracked ones that are not ignored.
func (r *Repo) ListFiles() ([]string, error) {
	files, err := r.asUser("ls-files", "-z", "--cached", "--others", "--exclude-standard").fields()
	slices.Sort(files)
	return slices.Compact(files), err
}

// SetConfig gives a key one value in the repository's own config.
func (r *Repo) SetConfig(key, value string) error {
	return r.asUser("config", "--local", "--replace-all", "--", key, value).run()
}

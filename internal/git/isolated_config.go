package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

const copiedConfig = "config"

// copyConfig writes the config of an isolated repository, so that Git finds there the
// settings that it finds in r, followed by those that were added.
func (r *Repo) copyConfig(tree *Repo, added Config) error {
	local, err := r.configIn("--local", "--includes")
	if err != nil {
		return err
	}
	own := r.isolatedSettings(tree)
	copied := slices.Concat(local.only(Setting.isPortable), own)
	tree.Config = slices.Concat(r.Config.only(Setting.isPortable), own, added)
	if err := tree.writeConfig(copied, added); err != nil {
		return err
	}
	// Git reads the user's other files there too. But a condition may hold only for r.
	isConditional := func(s Setting) bool { return s.isAmong("includeif.", "extensions.worktreeconfig") }
	if !slices.ContainsFunc(r.Config, isConditional) {
		return nil
	}
	found, err := readConfig(tree.asUser())
	if err != nil {
		return err
	}
	return tree.writeConfig(slices.Concat(copied, tree.Config.missingFrom(found)), added)
}

// isPortable is false for a setting that describes one repository's own layout, and for
// an include, whose settings are listed by themselves.
func (s Setting) isPortable() bool {
	return s.Key == "extensions.partialclone" ||
		!s.isAmong("core.repositoryformatversion", "core.worktree", "extensions.", "include.", "includeif.")
}

// isolatedSettings are those in which an isolated repository differs from r.
func (r *Repo) isolatedSettings(tree *Repo) Config {
	own := Config{
		{"core.bare", "false"},
		{"core.sparsecheckout", "false"},
		// The log of HEAD shows which commits the command made, and which it left behind.
		{"core.logallrefupdates", "true"},
		// Nothing may go on working in the background, in a repository that is about to go.
		{"core.fsmonitor", "false"},
		{"gc.auto", "0"},
		{"maintenance.auto", "false"},
		// AsLinkedTree reads the index from another folder.
		{"core.splitindex", "false"},
		{"lfs.storage", r.lfsStorageDir()},
	}
	if dir := r.relativeHooksPath(); dir != "" && !isInTree(dir) {
		own = append(own, Setting{"core.hookspath", filepath.Join(tree.GitDir, "hooks")})
	}
	return append(r.formatSettings(), own...)
}

// writeConfig writes drafts first, so that a full disk leaves the old files whole. renameio would wait for the disk.
func (r *Repo) writeConfig(copied, added Config) error {
	const draft = ".new"
	note, config := r.copied(copiedConfig), filepath.Join(r.CommonDir, "config")
	err := errors.Join(
		os.WriteFile(note+draft, []byte(copied.text()), 0o600),
		os.WriteFile(config+draft, []byte(slices.Concat(copied, added).text()), 0o600),
	)
	if err == nil {
		err = errors.Join(os.Rename(note+draft, note), os.Rename(config+draft, config))
	}
	if err != nil {
		return fileFailed("the config cannot be copied", err)
	}
	return nil
}

// addedConfig lists the settings that were made in an isolated repository.
func (r *Repo) addedConfig() (Config, error) {
	now, err := r.configIn("--local")
	if err != nil {
		return nil, err
	}
	copied, err := r.configIn("--file", r.copied(copiedConfig))
	return now.missingFrom(copied), err
}

// configIn lists the settings of the file that the options name.
func (r *Repo) configIn(options ...string) (Config, error) { return readConfig(r.asUser(options...)) }

// missingFrom returns the settings that must follow other, for it to have each of
// c's values, and for c's last value of each key to be the one that counts.
func (c Config) missingFrom(other Config) (missing Config) {
	has, last := map[Setting]bool{}, map[string]string{}
	for _, s := range other {
		has[s] = true
		last[s.Key] = s.Value
	}
	wanted := map[string]string{}
	for _, s := range c {
		wanted[s.Key] = s.Value
		if !has[s] {
			missing = append(missing, s)
			last[s.Key] = s.Value
		}
	}
	for _, s := range c {
		if s.Value == wanted[s.Key] && s.Value != last[s.Key] {
			missing = append(missing, s)
			last[s.Key] = s.Value
		}
	}
	return missing
}

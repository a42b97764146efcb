package git

import (
	"slices"
	"strings"
)

// A Setting is one line of Git's configuration. Its key's section and name
// are in lower case.
type Setting struct{ Key, Value string }

// Config is the whole configuration, in the order that Git reads it.
type Config []Setting

func (r *Repo) readConfig(scope ...string) (Config, error) {
	entries, err := r.git(append([]string{"config", "--list", "-z"}, scope...)...).unlocalized().fields()
	config := make(Config, len(entries))
	for i, entry := range entries {
		key, value, valued := strings.Cut(entry, "\n")
		if !valued {
			value = "true"
		}
		config[i] = Setting{key, value}
	}
	return config, err
}

// Get returns the value that counts for key, or "".
func (c Config) Get(key string) string {
	for _, s := range slices.Backward(c) {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// All returns every value of key.
func (c Config) All(key string) []string {
	var values []string
	for _, s := range c {
		if s.Key == key {
			values = append(values, s.Value)
		}
	}
	return values
}

// ParseBool reads a truth value as Git spells them.
func ParseBool(value string) (truth, ok bool) {
	switch strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0", "":
		return false, true
	}
	return false, false
}

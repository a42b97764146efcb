// Package environ decides which variables a check gets, so that its result does
// not depend on whose shell it was started from. It starts nothing.
package environ

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"example.com/git-pncc/internal/policy"
)

// Rules say what a check gets beyond the built-in list.
type Rules struct {
	// Set has the values that the policy gives.
	Set map[string]string
	// Pass has the patterns of the names that the policy or the user lets through.
	Pass []string
	// WorkTrees are the real paths of the user's work trees, which no search path may lead into.
	WorkTrees []string
	// Checkout is where such a path leads instead.
	Checkout string
	// Run is the check's command, and Folder is where in the checkout it starts.
	Run, Folder string
}

// An Environment is what the rules make of the caller's variables. Each list is sorted.
type Environment struct {
	// Variables has each as NAME=VALUE.
	Variables []string
	// Passed names those that are there only because of Rules.Pass.
	Passed []string
	// Withheld names those that the check lacks and might miss.
	Withheld []string
	// Unsaved is what Shield has taken out of the user's files.
	Unsaved []Unsaved
}

// Apply returns the environment of a check whose caller has the inherited variables.
func (r Rules) Apply(inherited []string) Environment {
	caller := parse(inherited)
	values := fixed()
	maps.Copy(values, r.Set)
	var e Environment
	forAll := builtIn.patterns()
	for _, name := range slices.Sorted(maps.Keys(caller)) {
		if _, isSet := values[name]; isSet || name == "PWD" {
			continue
		}
		switch {
		case matchesAny(forAll, strings.ToUpper(name)) && r.suitsAnyCheck(name, caller):
			values[name] = r.redirected(name, caller)
		case matchesAny(r.Pass, name):
			values[name] = r.redirected(name, caller)
			e.Passed = append(e.Passed, name)
		case searchPaths.has(name) && inNixStore(caller[name]) != "":
			values[name] = inNixStore(caller[name])
		case caller[name] != "" && !commonplace.has(name):
			e.Withheld = append(e.Withheld, name)
		}
	}
	e.Variables = format(values)
	return e
}

func format(values map[string]string) (variables []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		variables = append(variables, name+"="+values[name])
	}
	return variables
}

// PassedValues returns the variables of Passed, each as NAME=VALUE.
func (e Environment) PassedValues() []string {
	return slices.DeleteFunc(slices.Clone(e.Variables), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(e.Passed, name)
	})
}

// Gives reports whether the rules set the variable or let it through.
func (r Rules) Gives(name string) bool {
	_, isSet := r.Set[name]
	return isSet || matchesAny(r.Pass, name)
}

// suitsAnyCheck reports whether the caller's value of a built-in variable may be passed on.
func (r Rules) suitsAnyCheck(name string, caller map[string]string) bool {
	switch {
	case name == "PYENV_VERSION": // It names the virtual environment while one is active.
		return caller["VIRTUAL_ENV"] == ""
	case name == "HOME" || searchPaths.has(name):
		return true
	}
	_, isInWorkTree := r.belowWorkTree(caller[name])
	return !isInWorkTree
}

// fixed returns the variables that are the same for everyone.
func fixed() map[string]string {
	locale := "C.UTF-8"
	if runtime.GOOS == "darwin" { // Its older releases lack that one.
		locale = "en_US.UTF-8"
	}
	return map[string]string{"CI": "true", "TZ": "UTC", "LANG": locale}
}

// parse leaves out what is no name to a shell, such as a function that bash has exported.
func parse(variables []string) map[string]string {
	values := map[string]string{}
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); policy.IsEnvName(name) {
			values[name] = value
		}
	}
	return values
}

// Missing returns the names without a * in a check's pass_env that have no value, neither
// in its env nor in this process. The check cannot run here while there are any.
func Missing(check policy.Check) (names []string) {
	for _, name := range check.PassEnv {
		if !strings.Contains(name, "*") && check.Env[name] == "" && os.Getenv(name) == "" {
			names = append(names, name)
		}
	}
	return names
}

package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/trust"
	"example.com/git-pncc/objects"
)

// settings lists the flags that PNCC_* and pncc.* can stand in for. The others
// say something about one request, and would be wrong for the next.
func settings() []string {
	return []string{
		"human", "persona", "runtime", "development-id", "authorization-scope", "source-anchor",
		"agent", "stdin", "timeout", "keep-output", "record-args", "rollback", "retry-on", "max-attempts",
		"no-wait", "wait-timeout", "allow-descendant", "restore", "isolate", "setup", "remote", "share", "claim-owner",
	}
}

// setting finds a value in the environment, then in Git's config, and says where.
func setting(config git.Config, name string) (value, source string) {
	variable := "PNCC_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	if value := os.Getenv(variable); value != "" {
		return value, variable
	}
	// Git folds the case of pncc.keepOutput.
	return cmp.Or(config.Get("pncc."+strings.ReplaceAll(name, "-", "")), config.Get("pncc."+name)), "the config pncc." + name
}

// applySettings fills in the flags that the command line left out.
func (c *call) applySettings(config git.Config) error {
	for _, name := range settings() {
		value, source := setting(config, name)
		if value == "" || c.IsSet(name) || c.command.filters {
			continue
		}
		i := slices.IndexFunc(c.command.flags, func(flag cli.Flag) bool { return flag.Names()[0] == name })
		if i < 0 {
			continue
		}
		c.fromSettings = append(c.fromSettings, name)
		if _, boolean := c.command.flags[i].(*cli.BoolFlag); boolean {
			if truth, ok := git.ParseBool(value); ok {
				value = strconv.FormatBool(truth)
			}
		}
		if err := c.Set(name, value); err != nil {
			return c.usage("%s has the invalid value %q: %v", source, value, err)
		}
	}
	return nil
}

// typed reports whether a flag is on the command line itself.
func (c *call) typed(name string) bool {
	return c.IsSet(name) && !slices.Contains(c.fromSettings, name)
}

// attribution reads who does the work and who answers for it. A command that
// has no flags for them, such as a hook, still obeys the settings.
func (c *call) attribution(config git.Config) (objects.Attribution, error) {
	var failure error
	field := func(name string) string {
		value, _ := setting(config, name)
		if c.IsSet(name) {
			value = c.String(name)
		}
		return strings.TrimSpace(value)
	}
	a := objects.Attribution{
		Human: parseIdentity(field("human")), Persona: parseIdentity(field("persona")), Runtime: field("runtime"),
		DevelopmentID: field("development-id"), AuthorizationScope: field("authorization-scope"), SourceAnchor: field("source-anchor"),
	}
	if name, address, found := strings.Cut(field("human"), "<"); found && strings.HasSuffix(address, ">") && !strings.Contains(name, " / ") {
		a.Human = objects.Identity{ID: strings.TrimSpace(strings.TrimSuffix(address, ">")), Name: strings.TrimSpace(name)}
	}
	if field("human") == "" {
		a.Human = objects.Identity{
			ID:   strings.TrimSpace(cmp.Or(config.Get("user.email"), os.Getenv("GIT_AUTHOR_EMAIL"), os.Getenv("GIT_COMMITTER_EMAIL"), os.Getenv("EMAIL"))),
			Name: strings.TrimSpace(cmp.Or(config.Get("user.name"), os.Getenv("GIT_AUTHOR_NAME"), os.Getenv("GIT_COMMITTER_NAME"))),
		}
	}
	for _, f := range [][2]string{
		{"--human", a.Human.ID}, {"--human", a.Human.Name}, {"--persona", a.Persona.ID}, {"--persona", a.Persona.Name},
		{"--runtime", a.Runtime}, {"--development-id", a.DevelopmentID},
		{"--authorization-scope", a.AuthorizationScope}, {"--source-anchor", a.SourceAnchor},
	} {
		failure = cmp.Or(failure, objects.CheckField(f[0], f[1]))
	}
	return a, failure
}

// parseIdentity reads "ID" or "ID / Name".
func parseIdentity(value string) objects.Identity {
	id, name, _ := strings.Cut(value, " / ")
	return objects.Identity{ID: strings.TrimSpace(id), Name: strings.TrimSpace(name)}
}

// signer returns the user's Git signing key if pncc.sign is true, and else nil.
func signer(repo *git.Repo) (*trust.Signer, error) {
	value, source := setting(repo.Config, "sign")
	sign, ok := git.ParseBool(value)
	if !ok {
		return nil, objects.Refuse(objects.BadUsage, "%s has the invalid value %q", source, value).Then("set it to true or false")
	} else if !sign {
		return nil, nil
	}
	key := repo.Config.Get("user.signingkey")
	if relative := filepath.Join(repo.Top, key); key != "" && filepath.IsLocal(key) {
		if _, err := os.Stat(relative); err == nil {
			key = relative // Git reads it from the top of the work tree
		}
	}
	return &trust.Signer{Key: key, Program: repo.Config.Get("gpg.ssh.program")}, nil
}

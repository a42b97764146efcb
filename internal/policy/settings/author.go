package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/objects"
)

// Attribution says who does the work and who answers for it. A value in flags,
// even an empty one, replaces the setting of the same name.
func Attribution(config git.Config, flags map[string]string) (objects.Attribution, error) {
	get := func(name string) string {
		value, isGiven := flags[name]
		if !isGiven {
			value, _ = Get(config, name)
		}
		return strings.TrimSpace(value)
	}
	a := objects.Attribution{
		Human:              parseHuman(get("human"), config),
		Persona:            parseIdentity(get("persona")),
		Runtime:            get("runtime"),
		DevelopmentID:      get("development-id"),
		AuthorizationScope: get("authorization-scope"),
		SourceAnchor:       get("source-anchor"),
	}
	return a, cmp.Or(
		objects.CheckField("--human", a.Human.ID),
		objects.CheckField("--human", a.Human.Name),
		objects.CheckField("--persona", a.Persona.ID),
		objects.CheckField("--persona", a.Persona.Name),
		objects.CheckField("--runtime", a.Runtime),
		objects.CheckField("--development-id", a.DevelopmentID),
		objects.CheckField("--authorization-scope", a.AuthorizationScope),
		objects.CheckField("--source-anchor", a.SourceAnchor),
	)
}

// parseHuman reads "Name <email>" or an identity. An empty value means Git's user.
func parseHuman(value string, config git.Config) objects.Identity {
	if value == "" {
		email := cmp.Or(config.Get("user.email"), os.Getenv("GIT_AUTHOR_EMAIL"),
			os.Getenv("GIT_COMMITTER_EMAIL"), os.Getenv("EMAIL"))
		name := cmp.Or(config.Get("user.name"), os.Getenv("GIT_AUTHOR_NAME"), os.Getenv("GIT_COMMITTER_NAME"))
		return objects.Identity{ID: strings.TrimSpace(email), Name: strings.TrimSpace(name)}
	}
	name, rest, opened := strings.Cut(value, "<")
	email, closed := strings.CutSuffix(rest, ">")
	if opened && closed && !strings.Contains(name, " / ") {
		return objects.Identity{ID: strings.TrimSpace(email), Name: strings.TrimSpace(name)}
	}
	return parseIdentity(value)
}

// parseIdentity reads "ID" or "ID / Name".
func parseIdentity(value string) objects.Identity {
	id, name, _ := strings.Cut(value, " / ")
	return objects.Identity{ID: strings.TrimSpace(id), Name: strings.TrimSpace(name)}
}

// Signer returns the user's signing key if pncc.sign is true, and else nil.
func Signer(repo *git.Repo) (*trust.Signer, error) {
	if sign, err := Bool(repo.Config, "sign", false); !sign {
		return nil, err
	}
	signer := SigningKey(repo)
	return &signer, nil
}

// SigningKey returns the key in pncc.signingKey, or else Git's. The first is for
// those who sign their commits with another kind of key.
func SigningKey(repo *git.Repo) trust.Signer {
	key, _ := Get(repo.Config, "signing-key")
	key = cmp.Or(key, repo.Config.Get("user.signingkey"))
	if key != "" && filepath.IsLocal(key) {
		// Git reads a relative path from the top of the work tree.
		fromTop := filepath.Join(repo.Top, key)
		if _, err := os.Stat(fromTop); err == nil {
			key = fromTop
		}
	}
	return trust.Signer{
		Key: key, KeyCommand: repo.Config.Get("gpg.ssh.defaultkeycommand"), Program: repo.Config.Get("gpg.ssh.program"),
	}
}

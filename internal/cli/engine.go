package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/trust"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

// engineOptions are the options of every command that writes sessions or marks.
// A command offers the flags that it needs, and the zero value suits one with none.
type engineOptions struct {
	wait   waitOptions
	who    attributionOptions
	remote string
}

// engine returns an engine that acts as the options and the settings say.
func (c *call) engine(o engineOptions) (e *replay.Engine, err error) {
	e = &replay.Engine{
		Store:  c.store,
		Stdout: os.Stdout,
		Stderr: os.Stderr,
		Notice: func(line string) { c.say("%s", line) },
		Wait:   o.wait.limit(),
	}
	if c.json {
		e.Stdout = os.Stderr
	}
	if e.Attribution, err = o.who.attribution(c.repo.Config); err != nil {
		return nil, err
	}
	if e.Signer, err = signer(c.repo); err != nil {
		return nil, err
	}
	if o.remote != "" {
		e.Remote, err = c.remote(o.remote)
	}
	return e, err
}

func (o *engineOptions) remoteFlag(usage string) *option {
	return stringFlag(&o.remote, "remote", usage).setting()
}

// waitOptions say how long to wait for another session.
type waitOptions struct {
	never         bool
	timeout       time.Duration
	timeoutOrigin origin
}

func (o *waitOptions) flags() []*option {
	return []*option{
		boolFlag(&o.never, "no-wait", "refuse with LEASE_HELD rather than wait for another session").setting(),
		durationFlag(&o.timeout, "wait-timeout", "wait for another session at most for `DURATION`; 0 does not wait").
			setting().originIn(&o.timeoutOrigin),
	}
}

func (o *waitOptions) limit() replay.Wait {
	// To the engine a timeout of zero means no limit, but to a user it means no wait.
	zeroGiven := o.timeoutOrigin != notGiven && o.timeout == 0
	return replay.Wait{Never: o.never || zeroGiven, Timeout: o.timeout}
}

// attributionOptions say who does the work and who answers for it.
type attributionOptions struct {
	human, persona, runtime, developmentID, authorizationScope, sourceAnchor attributionField
}

// An attributionField is the value of a flag, which may be empty on purpose.
type attributionField struct {
	value  string
	origin origin
}

func (f *attributionField) flag(name, usage string) *option {
	return stringFlag(&f.value, name, usage).setting().mayBeEmpty().originIn(&f.origin)
}

// orSetting returns the flag's value, or else the setting's. So a command that
// lacks the flag, such as a hook, still obeys the setting.
func (f *attributionField) orSetting(config git.Config, name string) string {
	value := f.value
	if f.origin == notGiven {
		value, _ = setting(config, name)
	}
	return strings.TrimSpace(value)
}

func (o *attributionOptions) humanFlag() *option {
	return o.human.flag("human", "`WHO` answers for it: ID, 'ID / Name' or 'Name <email>' (default: Git's user)")
}

func (o *attributionOptions) flags() []*option {
	return []*option{
		o.humanFlag(),
		o.persona.flag("persona", "`WHO` does the work: ID or 'ID / Name' (default: the program's name)"),
		o.runtime.flag("runtime", "`TEXT` that says where it runs"),
		o.developmentID.flag("development-id", "`ID` of the task or ticket"),
		o.authorizationScope.flag("authorization-scope", "`TEXT` that says what the persona may do"),
		o.sourceAnchor.flag("source-anchor", "`TEXT` that says where the task came from"),
	}
}

func (o *attributionOptions) attribution(config git.Config) (objects.Attribution, error) {
	a := objects.Attribution{
		Human:              parseHuman(o.human.orSetting(config, "human"), config),
		Persona:            parseIdentity(o.persona.orSetting(config, "persona")),
		Runtime:            o.runtime.orSetting(config, "runtime"),
		DevelopmentID:      o.developmentID.orSetting(config, "development-id"),
		AuthorizationScope: o.authorizationScope.orSetting(config, "authorization-scope"),
		SourceAnchor:       o.sourceAnchor.orSetting(config, "source-anchor"),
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
		email := cmp.Or(config.Get("user.email"), os.Getenv("GIT_AUTHOR_EMAIL"), os.Getenv("GIT_COMMITTER_EMAIL"), os.Getenv("EMAIL"))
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

// signer returns the user's Git signing key if pncc.sign is true, and else nil.
func signer(repo *git.Repo) (*trust.Signer, error) {
	value, source := setting(repo.Config, "sign")
	sign, ok := git.ParseBool(value)
	if !ok {
		return nil, objects.Refuse(objects.BadUsage, "%s has the invalid value %q", source, value).Then("set it to true or false")
	}
	if !sign {
		return nil, nil
	}
	key := repo.Config.Get("user.signingkey")
	if key != "" && filepath.IsLocal(key) {
		// Git reads a relative path from the top of the work tree.
		fromTop := filepath.Join(repo.Top, key)
		if _, err := os.Stat(fromTop); err == nil {
			key = fromTop
		}
	}
	return &trust.Signer{Key: key, KeyCommand: repo.Config.Get("gpg.ssh.defaultkeycommand"), Program: repo.Config.Get("gpg.ssh.program")}, nil
}

func reasonFlag(field *string) *option {
	return stringFlag(field, "reason", "`TEXT` that says why; it is as permanent as a commit message").mayBeEmpty()
}

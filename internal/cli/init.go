package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/cli/scaffold"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
)

type initOptions struct {
	sign     bool
	workflow workflowOptions
	agent    agentOptions
}

func initCommand() command {
	o := new(initOptions)
	return command{
		name: "init", operands: "[KEY]", max: 1, traps: true, action: o.run,
		summary: "set up a project, or your clone of one",
		about: "Without a .pncc.toml, it writes one with checks that fit the project: Go, Node, Rust, Python or a Makefile.\n" +
			"With one, it fetches the team's receipts. Either way it installs the pre-push hook.\n" +
			"--agent adds hooks to that agent's settings and to Git, so that blame knows its lines. hooks uninstall --agent undoes it.\n" +
			"It overwrites nothing and commits nothing, and can be repeated.",
		example: "git pncc init",
		flags: append([]*option{
			boolFlag(&o.sign, "sign", "sign receipts with the SSH key KEY (default: Git's, or that in ~/.ssh), and add it to the signers file"),
			o.workflow.flag(),
		}, o.agent.flags()...),
	}
}

// An initDocument is what init has done. Each step adds to it.
type initDocument struct {
	// Written lists the files to commit, from the top of the work tree.
	Written []string        `json:"written"`
	Checks  []string        `json:"checks"`
	Hook    hooks.State     `json:"hook"`
	Signer  *signerDocument `json:"signer"`
	Agent   *agentDocument  `json:"agent"`
	Fetched int             `json:"fetched_shards"`
	Next    []string        `json:"next"`
}

type signerDocument struct {
	Principal   string `json:"principal"`
	Fingerprint string `json:"fingerprint"`
}

func (d *initDocument) wrote(file string) {
	if !slices.Contains(d.Written, file) {
		d.Written = append(d.Written, file)
	}
}

func (o *initOptions) run(c *call) error {
	if len(c.args) > 0 && !o.sign {
		return c.usage("init takes no argument, but a key after --sign")
	}
	if err := o.workflow.validate(c); err != nil {
		return err
	}
	var key scaffold.Key
	if o.sign {
		var err error
		if key, err = scaffold.FindKey(c.repo, c.arg(0)); err != nil {
			return err
		}
	}
	setup, err := o.agent.prepare(c)
	if err != nil {
		return err
	}
	done := new(initDocument)
	rules, err := c.initPolicy(done)
	if err != nil {
		return err
	}
	if setup != nil {
		if err := c.initAgent(done, rules.Policy, setup); err != nil {
			return err
		}
	}
	if o.sign {
		if err := c.initSigning(done, rules.Policy, key); err != nil {
			return err
		}
	}
	if err := o.workflow.write(c, done); err != nil {
		return err
	}
	if err := c.initHook(done); err != nil {
		return err
	}
	if !rules.Written {
		if err := c.initFetch(done); err != nil {
			return err
		}
	}
	done.Next = append(done.Next, c.stepsAfterInit(done, rules)...)
	if setup != nil {
		done.Next = append(done.Next, setup.agent.Todo)
	}
	for _, step := range done.Next {
		c.say("next: %s", step)
	}
	return emit(&c.output, done, "")
}

// leaveToUser warns of a step that init could not take, and lists its remedy among
// the next steps.
func (c *call) leaveToUser(done *initDocument, refusal *objects.Refusal) {
	c.explain("warning:", refusal.Then(""))
	done.Next = append(done.Next, refusal.Next)
}

// initPolicy writes a version 2 policy if the work tree has none.
func (c *call) initPolicy(done *initDocument) (scaffold.Policy, error) {
	rules, err := scaffold.EnsurePolicy(c.repo)
	if err != nil {
		return rules, err
	}
	for _, check := range rules.Checks {
		done.Checks = append(done.Checks, check.Name)
	}
	if !rules.Written {
		c.say("%s is there already, with %s", policy.File, text.Count(len(rules.Checks), "check"))
		return rules, nil
	}
	done.wrote(policy.File)
	if len(rules.Checks) == 0 {
		c.say("wrote %s with an example, having found no tests for Go, Node, Rust, Python or make", policy.File)
		return rules, nil
	}
	c.say("wrote %s, which requires:", policy.File)
	t := &table{columns: make([]column, 2), indent: "  "}
	for _, check := range rules.Checks {
		t.add(cell{text: check.Name}, cell{text: check.Run})
	}
	c.printErr(t.render(screen{}))
	return rules, nil
}

func (c *call) initSigning(done *initDocument, rules *policy.Policy, key scaffold.Key) error {
	who, err := settings.Attribution(c.repo.Config, nil)
	if err != nil {
		return err
	}
	listing, err := key.List(c.repo, rules, who.Human.ID)
	if err != nil {
		return err
	}
	if listing.Added {
		done.wrote(listing.File)
		c.say("added your key to %s", listing.File)
	}
	if listing.Named {
		done.wrote(listing.File)
		done.wrote(policy.File)
		c.say("%s names that file; once it is committed, only receipts signed with its keys count", policy.File)
	}
	if listing.Added && len(rules.Admins) > 0 {
		c.say("your key counts once an admin has approved that change with git pncc approve: %s", strings.Join(policy.Names(rules.Admins), ", "))
	}
	if err := key.Use(c.repo); err != nil {
		return err
	}
	done.Signer = &signerDocument{listing.Principal, key.Fingerprint()}
	c.say("this clone signs as %s, with the key %s", listing.Principal, key.Fingerprint())
	return nil
}

// initHook only warns where a hook manager's own files need an edit.
func (c *call) initHook(done *initDocument) error {
	script, err := hooks.AddToHusky(c.repo, hooks.PrePush)
	if err != nil {
		return err
	}
	if file, err := filepath.Rel(c.repo.Top, script); err == nil && filepath.IsLocal(file) {
		done.wrote(file)
	}
	status, err := hooks.Install(c.repo, hooks.PrePush)
	done.Hook = status.State
	switch {
	case err == nil:
		c.sayInstalled(status)
	case status.Manager != "":
		c.leaveToUser(done, objects.AsRefusal(err))
	default:
		return err
	}
	return nil
}

// initFetch only warns of a remote that is away, since every check can run here.
func (c *call) initFetch(done *initDocument) error {
	if !c.hasRemote() {
		return nil
	}
	var summary exchange.Summary
	remote, err := c.remote("")
	if err == nil {
		remote.Policy = c.reader().Policy
		summary, err = remote.Sync(c.ctx, exchange.Plan{Fetch: true})
	}
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	done.Fetched = summary.Fetched
	if err := cmp.Or(err, summary.Err()); err != nil {
		c.leaveToUser(done, objects.AsRefusal(err).Then("git pncc fetch"))
	} else if summary.Sessions > 0 {
		c.say("fetched %s from %s", text.Count(summary.Sessions, "session"), remote.Name)
	}
	return nil
}

// hasRemote reports whether the settings or Git's config name the remote to use.
func (c *call) hasRemote() bool {
	name, _ := settings.Get(c.repo.Config, "remote")
	return name != "" || c.repo.Config.Get("remote."+c.repo.DefaultRemote()+".url") != ""
}

func (c *call) stepsAfterInit(done *initDocument, rules scaffold.Policy) (steps []string) {
	signs, _ := settings.Bool(c.repo.Config, "sign", false) // Any command that signs reports a bad value.
	if rules.Signers.Pattern != "" && !signs && done.Signer == nil {
		steps = append(steps, "git pncc init --sign")
	}
	if len(rules.Checks) == 0 {
		steps = append(steps, "define a check in "+policy.File)
	}
	if rules.Written || len(rules.Checks) == 0 {
		steps = append(steps, "git pncc check --worktree")
	}
	if len(done.Written) == 0 {
		return append(steps, "git pncc status")
	}
	var files strings.Builder
	for _, file := range done.Written {
		if c.repo.Prefix != "" || strings.HasPrefix(file, "-") {
			file = ":/" + file
		}
		files.WriteString(" " + text.Shell(file))
	}
	return append(steps, "git add"+files.String()+" && git commit")
}

package check

import (
	"context"
	"os"

	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
)

// Enter prepares the checkout of the request's one check, and runs a person's command there
// in place of the check's own. It records nothing, and returns the command's exit status.
func Enter(ctx context.Context, host session.Host, request Request, args []string) (exitCode int, err error) {
	repo := host.Store.Repo
	check, err := theOne(request.Planned(repo))
	if err != nil {
		return 0, err
	}
	request.begin(repo, "")
	site := request.site(repo)
	if site.Cache, err = settings.Cache(repo); err != nil {
		return 0, err
	}
	commands := Commands{host: host, check: check}
	co, err := commands.checkout(ctx, site)
	if err != nil {
		return 0, err
	}
	defer co.Release()
	env, err := co.environment()
	if err != nil {
		return 0, err
	}
	// The shell looks the program up on the check's PATH.
	command := commands.runCommand(`exec "$@"`, co, env)
	command.Args = append(append(command.Args, "sh"), args...)
	command.Stdin = os.Stdin
	command.Spare = host.Store.PIDs()
	leave, err := co.Occupy()
	if err != nil {
		return 0, err
	}
	end, err := process.Attend(command)
	leave()
	if err != nil {
		return 0, err
	}
	if err := co.SaveEdits(context.WithoutCancel(ctx)); err != nil {
		return 0, err
	}
	return end.ExitCode, co.Finish(end.WasKilled())
}

func theOne(checks []*plan.Check, err error) (*plan.Check, error) {
	switch {
	case err != nil:
		return nil, err
	case len(checks) > 1:
		first := checks[0]
		return nil, objects.Refuse(objects.BadUsage, "check %s has several members", first.Definition.Name).
			Then("name one, such as %s", first.Name)
	}
	return checks[0], checks[0].Err
}

package check

import (
	"fmt"

	"example.com/git-pncc/internal/check/script"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// RequireScripts refuses a check whose setup or run is not shell. Reading the policy does
// not, because an old commit's policy must stay readable, and a replay needs no parse.
func RequireScripts(check policy.Check) error {
	if _, err := parseScript(check.Setup, check.SetupPlace); err != nil {
		return err
	}
	_, err := parseScript(check.Run, check.RunPlace)
	return err
}

func parseScript(source, place string) (*script.Script, error) {
	parsed, err := script.Parse(source)
	if err != nil {
		return nil, objects.Refuse(objects.PolicyInvalid, "%s: this script is not POSIX shell, at its %w", place, err).
			Then(`correct it; or put it in a file, and write "bash FILE"`)
	}
	return parsed, nil
}

// prepareScript also returns the text that runs a script of the policy in a checkout.
func prepareScript(source, place string, co *heldCheckout) (*script.Script, string, error) {
	parsed, err := parseScript(source, place)
	if err != nil {
		return nil, "", err
	}
	shellText, err := parsed.Prepare(co.NotesDir())
	if err != nil {
		return nil, "", cache.Unusable(err)
	}
	return parsed, shellText, nil
}

// scriptEnd returns how a script has ended, given how its shell has. where has lines that
// say where it failed, unless that is plain, or else which job its pass says nothing of.
func scriptEnd(s *script.Script, key string, co *heldCheckout, shell process.End) (end process.End, where string) {
	ending := s.Ending(co.NotesDir(), shell.ExitCode)
	end = shell
	if ending.ExitCode != shell.ExitCode {
		end = process.End{ExitCode: ending.ExitCode, Failure: &objects.Failure{Code: objects.CommandFailed}}
	}
	if ending.Line > 0 {
		where = fmt.Sprintf("%s failed at its line %d: %s\n", key, ending.Line, text.Line(ending.Text))
	}
	if ending.Advice != "" {
		where += "next: " + ending.Advice + "\n"
	}
	if end.Failure == nil && ending.LeftRunning > 0 {
		const remark = "the job of line %d had not ended, and does not count; if it is a test, add a wait\n"
		where = fmt.Sprintf(remark, ending.LeftRunning)
	}
	return end, where
}

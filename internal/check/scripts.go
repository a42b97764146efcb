package check

import (
	"fmt"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/check/script"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/cache"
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
func prepareScript(source, place string, co *checkout.Checkout) (*script.Script, string, error) {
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

// stoppedAt returns a line that says where a script failed, or "" if that is plain.
func stoppedAt(s *script.Script, key string, co *checkout.Checkout) string {
	number, line := s.StoppedAt(co.NotesDir())
	if number == 0 {
		return ""
	}
	return fmt.Sprintf("%s stopped at its line %d: %s\n", key, number, text.Line(line))
}

package replay

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// describe works out what the run means, but for the head that it starts from.
func (r *run) describe(ctx context.Context, e *Engine) (err error) {
	program := text.Name(filepath.Base(r.Args[0]))
	attribution := e.Attribution
	attribution.Persona.ID = cmp.Or(attribution.Persona.ID, program)
	r.template = objects.Request{Kind: objects.Run, ID: r.ID, Title: r.Title, Program: program, Attribution: attribution}
	if err := r.checkText(); err != nil {
		return err
	}
	m := &r.template.Semantics
	*m = objects.Semantics{
		Arguments: objects.Sum(objects.LabelArguments, r.Args...), Directory: text.Name(e.repo().Prefix),
		Persona: attribution.Persona.ID, AuthorizationScope: attribution.AuthorizationScope,
	}
	if m.Env, err = digestEnv(r.Env); err != nil {
		return err
	}
	if m.Inputs, err = r.digestInputs(e); err != nil {
		return err
	}
	if m.After, err = e.receiptsOf(ctx, r.After); err != nil {
		return err
	}
	r.stdin, m.Stdin, err = organ.ReadStdin(ctx, os.Stdin, r.Stdin)
	return err
}

// checkText refuses text that could not be stored or committed as it is.
func (r *run) checkText() error {
	t := r.template
	for _, field := range [][2]string{{"--id", t.ID}, {"--title", t.Title}, {"--claim-owner", r.ClaimOwner}, {"the program's name", t.Program}} {
		if err := objects.CheckField(field[0], field[1]); err != nil {
			return err
		}
	}
	return checkMessage(t.ID + "\n" + t.Title + "\n" + r.Message + "\n" + t.Attribution.Trailers(""))
}

// checkMessage keeps users' text from passing for a session's trailer.
func checkMessage(message string) error {
	if named := objects.Message(message).Sessions(); len(named) > 0 {
		return objects.Refuse(objects.BadUsage, "the checkpoint's message would claim to be the work of session %s", named[0]).
			Then("mention that session without the words PNCC-Session:")
	}
	if !utf8.ValidString(message) || strings.ContainsRune(message, 0) {
		return objects.Refuse(objects.BadUsage, "the checkpoint's message is not UTF-8 text").Then("give --message in UTF-8")
	}
	return nil
}

func digestEnv(names []string) ([]objects.NamedDigest, error) {
	var digests []objects.NamedDigest
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name == "" || strings.Contains(name, "=") {
			return nil, objects.Refuse(objects.BadUsage, "--env takes the name of a variable, without a value").
				Then("NAME=value git pncc run --env NAME -- COMMAND")
		}
		digest := objects.NamedDigest{Name: text.Name(name)}
		if value, set := os.LookupEnv(name); set {
			digest.SHA256 = objects.Sum(objects.LabelEnv, name, value)
		}
		digests = append(digests, digest)
	}
	return digests, nil
}

// receiptsOf returns the receipts of the successes that a run comes after.
func (e *Engine) receiptsOf(ctx context.Context, after []string) ([]objects.ID, error) {
	var receipts []objects.ID
	for _, ref := range after {
		target, _, err := e.resolve(ctx, ref)
		if err != nil {
			return nil, err
		}
		s := target.Named
		if verdict := target.VerdictOf(s); verdict != verify.Bound || s.Receipt.Status != objects.Succeeded {
			state := string(verdict)
			if verdict == verify.Bound {
				state = Describe(s.Receipt.Status, s.Receipt.ExitCode, s.Receipt.Error)
			}
			return nil, objects.Refuse(objects.DependencyUnmet, "--after %q needs a success, and session %s is %s", ref, s.ID, state).
				Then("git pncc inspect %s", s.ID)
		}
		receipts = append(receipts, s.Stored.Receipt.ID)
	}
	slices.Sort(receipts)
	return slices.Compact(receipts), nil
}

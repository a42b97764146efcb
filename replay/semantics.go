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

// An inputFile is an input as it was when it was read.
type inputFile struct {
	path string
	info os.FileInfo
}

// digestInputs names a file by its path in the work tree, or outside it by its
// base name, so that the request is the same on another machine.
func (r *run) digestInputs(e *Engine) ([]objects.NamedDigest, error) {
	var digests []objects.NamedDigest
	for _, path := range r.Inputs {
		digest, info, err := digestFile(path)
		if err != nil {
			return nil, objects.Refuse(objects.InputUnreadable, "the input %q cannot be read: %v", path, err).
				Then("give --input a readable file; for a directory, give each file")
		}
		name := filepath.Join(e.repo().Prefix, path)
		if filepath.IsAbs(path) {
			name, _ = filepath.Rel(e.repo().Top, path)
		}
		if !filepath.IsLocal(name) {
			name = "../" + filepath.Base(path)
		}
		r.inputs, digests = append(r.inputs, inputFile{path, info}), append(digests, objects.NamedDigest{Name: text.Name(name), SHA256: digest})
	}
	slices.SortStableFunc(digests, func(a, b objects.NamedDigest) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(digests), nil
}

func digestFile(path string) (objects.Digest, os.FileInfo, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", nil, err
	}
	digest, err := objects.SumStream(objects.LabelInput, file)
	return digest, info, err
}

// checkInputs refuses to record one content for a command that would read another.
func (r *run) checkInputs() error {
	for _, input := range r.inputs {
		now, err := os.Stat(input.path)
		if input.info.Mode().IsRegular() && (err != nil || now.Size() != input.info.Size() || !now.ModTime().Equal(input.info.ModTime())) {
			return objects.Refuse(objects.InputUnreadable, "the input %q changed while this request waited", input.path).Then("repeat the request")
		}
	}
	return nil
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

package verify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/internal/trust"
	"example.com/git-pncc/objects"
)

// A Policy is the .pncc.toml and the signers of one commit.
type Policy struct {
	// Rules is empty, and Commit is too, if there is no such file.
	Rules  policy.Policy
	Commit objects.ID

	// digest covers the bytes of both files.
	digest  objects.Digest
	signers *trust.Signers
}

// NoPolicy requires nothing and trusts everyone.
func NoPolicy() *Policy {
	return &Policy{Rules: policy.Policy{Attribution: policy.Off}, digest: objects.Sum(objects.LabelPolicy, "", "")}
}

// LoadPolicy reads the policy that commit holds.
func LoadPolicy(repo *git.Repo, commit git.Commit) (*Policy, error) {
	data, err := committedFile(repo, commit, policy.File)
	if data == nil {
		return NoPolicy(), err
	}
	rules, err := policy.Parse(data)
	if err != nil {
		return nil, inCommit(commit, err)
	}
	p := &Policy{Rules: *rules, Commit: commit.ID}
	var allowed []byte
	if path := rules.Signers; path.Pattern != "" {
		if allowed, err = committedFile(repo, commit, path.Pattern); err != nil {
			return nil, err
		} else if allowed == nil {
			return nil, matchesNothing(path, commit)
		}
		if p.signers, err = trust.ParseSigners(path.Pattern, allowed); err != nil {
			return nil, inCommit(commit, err)
		}
		if err := revokeKeys(repo, p.signers); err != nil {
			return nil, err
		}
	}
	p.digest = objects.Sum(objects.LabelPolicy, data, allowed)
	return p, nil
}

// revokeKeys takes from the signers the keys that the user's Git does not trust.
func revokeKeys(repo *git.Repo, signers *trust.Signers) error {
	path, err := repo.PathSetting("gpg.ssh.revocationfile")
	if err != nil || path == "" {
		return err
	}
	return signers.Revoke(path)
}

// CheckPolicy refuses a commit whose policy could not judge a change to it.
func CheckPolicy(repo *git.Repo, commit git.Commit) error {
	p, err := LoadPolicy(repo, commit)
	if err != nil {
		return err
	}
	required, err := p.Checks(p.Rules.Require)
	if err != nil {
		return err
	}
	for _, check := range required {
		if _, err := CheckSemantics(repo, check, commit); err != nil {
			return err
		}
	}
	return nil
}

// committedFile returns nil for a file that the commit lacks.
func committedFile(repo *git.Repo, commit git.Commit, path string) ([]byte, error) {
	entry, err := repo.Entry(commit.Tree, path)
	if entry.ID == "" {
		return nil, err
	}
	if !entry.Mode.IsRegular() && entry.Mode != filemode.Executable {
		return nil, objects.Refuse(objects.PolicyInvalid, "%q is not a plain file in commit %s", path, commit.ID.Short()).
			Then("commit a file in its place")
	}
	blob, err := repo.Content(plumbing.BlobObject, entry.ID, policy.MaxSize)
	if err != nil {
		cause := objects.AsRefusal(err)
		return nil, objects.Refuse(cause.Code, "%q in commit %s: %s", path, commit.ID.Short(), cause.Cause).
			Then("keep the file under 1 MiB; if it is damaged, git fsck")
	}
	return blob.Data, nil
}

func inCommit(commit git.Commit, err error) error {
	refusal := *objects.AsRefusal(err)
	refusal.Cause += fmt.Sprintf(" (in commit %s)", commit.ID.Short())
	return &refusal
}

func matchesNothing(path policy.Path, commit git.Commit) error {
	return objects.Refuse(objects.PolicyInvalid, "%s: %q matches nothing in commit %s", path.Place, path.Pattern, commit.ID.Short()).
		Then("correct the path in %s, or commit what it names", policy.File)
}

// HasSigners reports whether only signed records count.
func (p *Policy) HasSigners() bool { return p != nil && p.signers != nil }

// vouch says why a record made at that time does not count, if it does not.
func (p *Policy) vouch(signature *trust.Signature, at objects.Time) *objects.Refusal {
	if !p.HasSigners() {
		return nil
	}
	if signature == nil {
		return objects.Refuse(objects.UntrustedReceipt, "it is not signed, and the policy names signers")
	}
	_, err := p.signers.Accept(signature, at.Time())
	return objects.AsRefusal(err)
}

// Accepts proves that a signature made now over message would count.
func (p *Policy) Accepts(message, armored []byte, now objects.Time) error {
	signature, err := trust.Verify(message, armored)
	if err != nil {
		return err
	}
	if refusal := p.vouch(signature, now); refusal != nil {
		return refusal
	}
	return nil
}

// Checks returns the checks with these names, each once.
func (p *Policy) Checks(names []string) ([]policy.Check, error) {
	var checks []policy.Check
	for i, name := range names {
		check, defined := p.Rules.Check(name)
		if !defined {
			return nil, objects.Refuse(objects.PolicyInvalid, "the policy defines no check %q", name).
				Then("define [check.%s] in %s and commit it", name, policy.File)
		}
		if slices.Index(names, name) == i {
			checks = append(checks, check)
		}
	}
	return checks, nil
}

// CheckSemantics is what a check of this commit's content means.
func CheckSemantics(repo *git.Repo, check policy.Check, commit git.Commit) (objects.Semantics, error) {
	s := objects.Semantics{Name: check.Name, Command: objects.Sum(objects.LabelCommand, check.Run)}
	for _, name := range slices.Sorted(maps.Keys(check.Env)) {
		s.Env = append(s.Env, objects.NamedDigest{Name: text.Name(name), SHA256: objects.Sum(objects.LabelEnv, name, check.Env[name])})
	}
	if check.Setup != "" {
		s.Setup = objects.Sum(objects.LabelSetup, check.Setup)
	}
	var tools, entries []string
	for _, tool := range check.Tools {
		tools = append(tools, tool.Command, tool.Pattern.String())
	}
	if tools != nil {
		s.Tools = objects.Sum(objects.LabelTools, tools...)
	}
	for _, path := range check.Paths {
		matched, err := entriesAt(repo, commit, path.Pattern)
		if err != nil {
			return s, err
		} else if len(matched) == 0 {
			return s, matchesNothing(path, commit)
		}
		entries = append(entries, matched...)
	}
	if entries == nil {
		s.Tree = commit.Tree
	} else {
		slices.Sort(entries)
		s.Paths = objects.Sum(objects.LabelPaths, slices.Compact(entries)...)
	}
	return s, nil
}

// entriesAt gives "MODE ID PATH" for what a path names, or for the files that
// its wildcards match.
func entriesAt(repo *git.Repo, commit git.Commit, path string) ([]string, error) {
	if strings.ContainsAny(path, `*?[\`) {
		return repo.Match(commit.Tree, path)
	}
	entry, err := repo.Entry(commit.Tree, path)
	if entry.ID == "" {
		return nil, err
	}
	return []string{fmt.Sprintf("%06o %s %s", uint32(entry.Mode), entry.ID, path)}, nil
}

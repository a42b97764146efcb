package verify

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A team is a bare repository, as on a server, in which a test makes commits and
// writes records under the keys of "dev", "ci" and "lead".
type team struct {
	*testing.T
	store   *refs.Store
	dir     string
	commits int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTeam(t *testing.T) *team {
	t.Parallel()
	m := &team{T: t, dir: t.TempDir()}
	m.git("", "init", "--bare")
	repo := must(git.OpenAt(m.dir))
	m.store = refs.NewStore(repo)
	t.Cleanup(repo.Close)
	return m
}

func (m *team) git(stdin string, args ...string) {
	m.Helper()
	command := exec.Command("git", args...)
	command.Dir = m.dir
	command.Env = git.Environ()
	command.Stdin = strings.NewReader(stdin)
	if out, err := command.CombinedOutput(); err != nil {
		m.Fatalf("%v: %s", err, out)
	}
}

func keyOf(person string) ssh.Signer {
	seed := sha256.Sum256([]byte(person))
	return must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed[:])))
}

// commit makes a commit of the files, a policy and the team's signers file.
func (m *team) commit(policy string, files tamper.Files) git.Commit {
	var signers string
	for _, person := range []string{"dev", "ci", "lead"} {
		signers += person + " " + string(ssh.MarshalAuthorizedKey(keyOf(person).PublicKey()))
	}
	m.commits++
	ref := fmt.Sprint("refs/heads/", m.commits)
	files = files.With(".pncc.toml", policy).With("signers", signers)
	m.git(files.Commit(ref, "", ""), "fast-import", "--quiet", "--date-format=now")
	return must(m.store.Repo.Resolve(ref))
}

// reader judges by the policy of a commit.
func (m *team) reader(commit git.Commit) Reader {
	return Reader{Store: m.store, Policy: must(LoadPolicy(m.store.Repo, commit))}
}

func (m *team) tips() refs.Tips { return must(m.store.Tips()) }

func (m *team) blob(record objects.Record) objects.Object {
	return objects.SHA1.Blob(must(objects.Encode(record)))
}

func (m *team) sign(person string, record objects.Object) objects.Object {
	signature := must(sshsig.Sign(strings.NewReader(string(record.Data)), keyOf(person), sshsig.HashSHA512, "git-pncc"))
	// Only the armor of ssh-keygen, with its lines of 70 characters, is accepted.
	armored := "-----BEGIN SSH SIGNATURE-----\n"
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, signature.Marshal()), 70) {
		armored += string(line) + "\n"
	}
	return objects.SHA1.Blob([]byte(armored + "-----END SSH SIGNATURE-----\n"))
}

func (m *team) enter(add refs.Addition) {
	m.Helper()
	if err := m.store.Enter(add); err != nil {
		m.Fatal(err)
	}
}

func (m *team) mark(person string, mark objects.Mark) {
	record := m.blob(&mark)
	m.enter(refs.Addition{Key: mark.Key, Marks: []*refs.Mark{{Record: record, Signature: m.sign(person, record)}}})
}

func (m *team) approve(person string, approval objects.Approval) objects.Mark {
	mark := approval.Mark(objects.Identity{ID: person}, "a reason", objects.At(time.Now()))
	m.mark(person, mark)
	return mark
}

func (m *team) revoke(person string, key objects.Key, session objects.SessionID) {
	m.mark(person, objects.Mark{
		Schema: objects.MarkSchema, Type: objects.Revoked, Key: key, Session: session,
		By: objects.Identity{ID: person}, At: objects.At(time.Now()),
	})
}

// session completes a request, and gives it the events between ORGAN_ACTIVATED
// and LEASE_RELEASED. It returns the closed session, signed by the person.
func (m *team) session(person string, commit git.Commit, request objects.Request, work ...objects.Event) *Session {
	request.SetSchema()
	if request.Semantics.Platform != "" {
		request.Platform = request.Semantics.Platform
	}
	request.Fingerprint = must(request.Semantics.Fingerprint(request.Kind))
	request.Key = objects.DeriveKey(request.Kind, "", request.Fingerprint, "")
	request.Session = objects.NewSessionID(request.Key)
	request.Attempt = 1 + len(request.Supersedes)
	request.StartHead = commit.ID
	request.Program = "sh"
	request.Attribution = objects.Attribution{Human: objects.Identity{ID: person}, Persona: objects.Identity{ID: "sh"}}
	stored := &refs.Session{ID: request.Session, Request: m.blob(&request)}

	lease := objects.EventData{Lease: objects.NewLeaseID()}
	events := []objects.Event{{Type: objects.SessionOpened}, {Type: objects.LeaseAcquired, Data: lease}, {Type: objects.OrganActivated}}
	events = append(events, work...)
	events = append(events,
		objects.Event{Type: objects.LeaseReleased, Data: lease},
		objects.Event{Type: objects.WentDormant, Data: objects.EventData{Head: commit.ID, Tree: commit.Tree}})
	prev := stored.Request.ID
	for i, event := range events {
		event.Schema = objects.SchemaOf(&event)
		event.Session = request.Session
		event.Seq = i + 1
		event.Prev = prev
		event.State = Journal(events[:i]).StateAfter(event.Type)
		event.At = objects.At(time.Now())
		stored.Journal = append(stored.Journal, m.blob(&event))
		prev = stored.Journal[i].ID
	}
	receipt := must(Closure(stored))
	stored.Receipt = m.blob(receipt)
	stored.Signature = m.sign(person, stored.Receipt)
	stored.Binding = m.blob(receipt.Binding(stored.Receipt.ID))
	return Prove(stored)
}

// check enters a person's result of a check of the commit's own policy.
func (m *team) check(person string, commit git.Commit, name string, platform objects.Platform, exitCode int, supersedes ...objects.SessionID) *Session {
	semantics := must(m.reader(commit).Policy.Plan(m.store.Repo, commit).Checks(name))[0].Semantics()
	semantics.Platform = platform
	outcome := objects.Event{Type: objects.OrganSucceeded}
	if exitCode != 0 {
		failure := objects.EventData{ExitCode: exitCode, Error: &objects.Failure{Code: objects.CommandFailed}}
		outcome = objects.Event{Type: objects.OrganFailed, Data: failure}
	}
	s := m.session(person, commit, objects.Request{Kind: objects.Check, Semantics: semantics, Supersedes: supersedes}, outcome)
	m.enter(refs.Addition{Key: s.Request.Key, Sessions: []*refs.Session{s.Stored}})
	return s
}

func codeOf(err error) objects.Code {
	if err == nil {
		return ""
	}
	return objects.AsRefusal(err).Code
}

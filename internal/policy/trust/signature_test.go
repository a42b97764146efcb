package trust

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"example.com/git-pncc/objects"
)

func TestVerifyAcceptsWhatOpenSSHSigns(t *testing.T) {
	for _, args := range []string{"-t ed25519", "-t ecdsa -b 256", "-t ecdsa -b 384", "-t ecdsa -b 521", "-t rsa -b 2048"} {
		t.Run(args, func(t *testing.T) {
			key := newKey(t, strings.Fields(args)...)
			fingerprint := strings.Fields(string(run(t, "ssh-keygen", "-l", "-f", key+".pub")))[1]
			for _, signer := range []string{key, certify(t, key, key, "-n", "dev")} {
				for _, hash := range []string{"sha256", "sha512"} {
					armored := opensshSign(t, signer, "-O", "hashalg="+hash)
					sig, err := Verify(message, armored)
					if err != nil || sig.Fingerprint() != fingerprint {
						t.Errorf("%s, %s: %v, or not the fingerprint %s", signer, hash, err, fingerprint)
					}
					_, err = Verify([]byte("another record\n"), armored)
					wantRefusal(t, err, objects.UntrustedReceipt, "does not match")
				}
			}
		})
	}
}

// A token stands in for a FIDO security key; ssh-keygen checks its work.
type token struct {
	ssh.Signer
	public ssh.PublicKey
	flags  byte
}

func newToken(private any, keyType string, flags byte) token {
	signer := must(ssh.NewSignerFromKey(private))
	inner := signer.PublicKey()
	wire := slices.Concat(ssh.Marshal(struct{ Type string }{keyType}), inner.Marshal()[4+len(inner.Type()):],
		ssh.Marshal(struct{ Application string }{"ssh:work"}))
	return token{signer, must(ssh.ParsePublicKey(wire)), flags}
}

func (k token) PublicKey() ssh.PublicKey { return k.public }

func (k token) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	application, digest, rest := sha256.Sum256([]byte("ssh:work")), sha256.Sum256(data), []byte{k.flags, 0, 0, 0, 7}
	sig := must(k.Signer.Sign(random, slices.Concat(application[:], rest, digest[:])))
	return &ssh.Signature{Format: k.public.Type(), Blob: sig.Blob, Rest: rest}, nil
}

// sha1Signer signs with ssh-rsa, whatever it is asked for.
type sha1Signer struct{ ssh.Signer }

func (s sha1Signer) SignWithAlgorithm(random io.Reader, data []byte, _ string) (*ssh.Signature, error) {
	return s.Sign(random, data)
}

func TestVerifyAgreesWithOpenSSHOnUnusualSignatures(t *testing.T) {
	load := func(key string) ssh.Signer { return must(ssh.ParsePrivateKey(must(os.ReadFile(key)))) }
	certified := func(key string) ssh.Signer {
		cert, _, _, _, err := ssh.ParseAuthorizedKey(must(os.ReadFile(certify(t, newKey(t), key, "-n", "dev"))))
		return must(ssh.NewCertSigner(must(cert, err).(*ssh.Certificate), load(key)))
	}
	plain, rsaKey := load(newKey(t)), newKey(t, "-t", "rsa", "-b", "2048")
	rsaCert := certified(rsaKey)
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	ecKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	touched := newToken(edKey, ssh.KeyAlgoSKED25519, 1)

	for _, c := range []struct {
		name   string
		signer ssh.Signer
		edit   func(*sshsig.Signature)
		cause  string // empty if valid
	}{
		{"Ed25519 security key", touched, nil, ""},
		{"untouched Ed25519 security key", newToken(edKey, ssh.KeyAlgoSKED25519, 0), nil, ""},
		{"ECDSA security key", newToken(ecKey, ssh.KeyAlgoSKECDSA256, 1), nil, ""},
		{"untouched ECDSA security key", newToken(ecKey, ssh.KeyAlgoSKECDSA256, 0), nil, ""},
		{"edited counter", touched, func(s *sshsig.Signature) { s.Signature.Rest[4]++ }, "does not match"},
		{"security key's algorithm renamed", touched, func(s *sshsig.Signature) { s.Signature.Format = ssh.KeyAlgoED25519 }, "does not match"},
		{"bytes after the signature", plain, func(s *sshsig.Signature) { s.Signature.Rest = []byte{0} }, "does not match"},
		{"another key", plain, func(s *sshsig.Signature) { s.PublicKey = load(newKey(t)).PublicKey() }, "does not match"},
		{"another hash", plain, func(s *sshsig.Signature) { s.HashAlgorithm = "sha1" }, "cannot be read"},
		{"another version", plain, func(s *sshsig.Signature) { s.Version = 2 }, "cannot be read"},
		{"RSA with SHA-1", sha1Signer{load(rsaKey)}, nil, "cannot be read"},
		{"RSA certificate with SHA-1", sha1Signer{rsaCert}, nil, "SHA-1"},
		{"edited certificate", certified(newKey(t)), func(s *sshsig.Signature) {
			s.PublicKey.(*ssh.Certificate).ValidPrincipals = []string{"lead"}
		}, "not signed by the authority"},
	} {
		t.Run(c.name, func(t *testing.T) {
			sig := must(sshsig.Sign(bytes.NewReader(message), c.signer, sshsig.HashSHA512, namespace))
			if c.edit != nil {
				c.edit(sig)
			}
			if _, err := Verify(message, armor(sig.Marshal())); c.cause != "" {
				wantRefusal(t, err, objects.UntrustedReceipt, c.cause)
			} else if err != nil {
				t.Error(err)
			}
			if got := opensshAccepts(t, "check-novalidate", armor(sig.Marshal())); got != (c.cause == "") {
				t.Errorf("ssh-keygen accepts it: %v", got)
			}
		})
	}
}

func TestVerifyRefusesACommitSignature(t *testing.T) {
	_, err := Verify(message, opensshSign(t, newKey(t), "-n", "git"))
	wantRefusal(t, err, objects.UntrustedReceipt, `namespace "git"`)
}

func TestVerifyAcceptsOneArmoring(t *testing.T) {
	good := string(opensshSign(t, newKey(t)))
	for _, text := range []string{
		good + "\n", good + "junk", good + good, "junk\n" + good, strings.TrimSuffix(good, "\n"),
		strings.ReplaceAll(good, "\n", "\r\n"), strings.Replace(good, "\n", "\nComment: x\n\n", 1),
		string(sshsig.Armor(must(sshsig.Unarmor([]byte(good))))),
	} {
		_, err := Verify(message, []byte(text))
		wantRefusal(t, err, objects.UntrustedReceipt, "not encoded as")
	}
}

// FuzzVerify varies the bytes inside the armor, since few changes to the text
// would get past base64.
func FuzzVerify(f *testing.F) {
	key := newKey(f)
	edToken := newToken(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), ssh.KeyAlgoSKED25519, 1)
	f.Add(must(sshsig.Sign(bytes.NewReader(message), edToken, sshsig.HashSHA256, namespace)).Marshal())
	for _, signer := range []string{key, certify(f, key, key, "-n", "dev"), newKey(f, "-t", "ecdsa")} {
		f.Add(must(sshsig.Unarmor(opensshSign(f, signer))).Marshal())
	}
	f.Fuzz(func(t *testing.T, blob []byte) {
		armored := armor(blob)
		_, err := Verify(message, armored)
		if r := objects.AsRefusal(err); r == nil {
			if !opensshAccepts(t, "check-novalidate", armored) {
				t.Fatal("accepted a signature that ssh-keygen refuses")
			}
		} else if r.Code != objects.UntrustedReceipt || strings.ContainsFunc(r.Cause, unicode.IsControl) {
			t.Fatalf("%#v", r)
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	armored := opensshSign(b, newKey(b))
	for b.Loop() {
		must(Verify(message, armored))
	}
}

package trust

import (
	"strings"
	"testing"
)

func TestAcceptAsAgreesWithOpenSSH(t *testing.T) {
	authority, key := newKey(t), newKey(t)
	plain := opensshSign(t, key)
	certified := opensshSign(t, certify(t, authority, key, "-n", "dev,ci"))
	keys := strings.NewReplacer("CA", publicLine(authority), "KEY", publicLine(key))
	for _, c := range []struct {
		file      string
		armored   []byte
		principal string
		allowed   bool
	}{
		{"dev,ci KEY", plain, "ci", true},
		{"dev KEY\nci KEY", plain, "ci", true},
		{"dev KEY\nci CA", plain, "ci", false},
		{"*,!ci KEY", plain, "ci", false},
		{"dev KEY\nci valid-before=\"20200101\" KEY", plain, "ci", false},
		{"* cert-authority CA", certified, "ci", true},
		{"* cert-authority CA", certified, "lead", false},
		{"dev cert-authority CA", certified, "ci", false},
	} {
		file := keys.Replace(c.file) + "\n"
		err := must(ParseSigners("signers", []byte(file))).AcceptAs([]string{c.principal}, must(Verify(message, c.armored)), noon)
		if theirs := opensshAllows(t, file, c.principal, c.armored); (err == nil) != c.allowed || theirs != c.allowed {
			t.Errorf("%q as %s: we say %v, and ssh-keygen %t", c.file, c.principal, err, theirs)
		}
	}
}

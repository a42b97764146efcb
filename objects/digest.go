package objects

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
)

// A Digest is a labelled SHA-256 in lower-case hex.
type Digest string

// Short abbreviates d for people.
func (d Digest) Short() string { return string(d[:min(len(d), 16)]) }

func (d Digest) valid() bool { return isHex(d, 2*sha256.Size) }

// A Label says what a digest is of, so that no digest can stand for another.
type Label string

// The labels of format version 1. docs/format.md gives each one's parts.
const (
	LabelArguments Label = "pncc.arguments/1"
	LabelCommand   Label = "pncc.command/1"
	LabelContents  Label = "pncc.contents/1"
	LabelEnv       Label = "pncc.env/1"
	LabelGate      Label = "pncc.gate/1"
	LabelInput     Label = "pncc.input/1"
	LabelOutput    Label = "pncc.output/1"
	LabelPaths     Label = "pncc.paths/1"
	LabelPolicy    Label = "pncc.policy/1"
	LabelRemote    Label = "pncc.remote/1"
	LabelSetup     Label = "pncc.setup/1"
	LabelStdin     Label = "pncc.stdin/1"
	LabelTools     Label = "pncc.tools/1"

	// Semantics.Fingerprint and DeriveKey are the only way to these digests.
	labelFingerprint Label = "pncc.fingerprint/1"
	labelKeyContent  Label = "pncc.key.content/1"
	labelKeyHead     Label = "pncc.key.head/1"
	labelKeyID       Label = "pncc.key.id/1"
)

// Sum digests the label and then the parts, each behind its length as eight
// big-endian bytes.
func Sum[T ~string | ~[]byte](label Label, parts ...T) Digest {
	h := sha256.New()
	frame := func(part []byte) {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		h.Write(part)
	}
	frame([]byte(label))
	for _, part := range parts {
		frame([]byte(part))
	}
	return Digest(hex.EncodeToString(h.Sum(nil)))
}

// SumStream digests content whose length is not known in advance. Its one
// part is the plain SHA-256 of the content.
func SumStream(label Label, content io.Reader) (Digest, error) {
	h := sha256.New()
	if _, err := io.Copy(h, content); err != nil {
		return "", err
	}
	return Sum(label, h.Sum(nil)), nil
}

package trust

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"
)

const blanks = " \t"

// An entry is a line of an allowed-signers file.
type entry struct {
	line                    int
	principals, namespaces  patternList
	authority               bool
	validAfter, validBefore time.Time // inclusive; zero for no limit
	key                     ssh.PublicKey
}

// parseLine reads PRINCIPALS [OPTIONS] TYPE BASE64 [COMMENT]. It returns nil
// for a blank line or a comment.
//
// ssh.ParseAuthorizedKey would not do for the part after the principals. It
// refuses the type rsa-sha2-512, which ssh-keygen takes, and it leaves the
// options' values unparsed.
func parseLine(line string) (*entry, error) {
	// In a file with bare CR line ends, all but the first line would pass for
	// a comment.
	if strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		return nil, errors.New("the line holds a control character; save the file as UTF-8 with LF or CRLF line ends")
	}
	if line == "" || line[0] == '#' {
		return nil, nil
	}
	if _, err := parseKey(line); err == nil {
		return nil, errors.New("the key has no principal before it")
	}
	field, rest := cutUnquoted(line, blanks)
	principals, quoted := unquote(field)
	if !quoted {
		principals = field
	}
	if principals == "" || strings.Contains(principals, `"`) {
		return nil, fmt.Errorf("the principals %.80q are empty or not in one pair of quotes", field)
	}
	e := &entry{principals: patternList(principals), namespaces: "*"}

	rest = strings.TrimLeft(rest, blanks)
	if options, afterOptions := cutUnquoted(rest, blanks); options != "" && !isKeyType(options) {
		if err := e.parseOptions(options); err != nil {
			return nil, err
		}
		rest = afterOptions
	}
	var err error
	if e.key, err = parseKey(rest); err != nil {
		return nil, err
	}
	if _, ok := e.key.(*ssh.Certificate); ok && e.authority {
		return nil, errors.New("cert-authority needs the authority's own key, not a certificate")
	}
	return e, nil
}

// isKeyType tells a key's type from a list of options, however damaged the key.
func isKeyType(field string) bool {
	family, _, _ := strings.Cut(field, "-")
	return family == "ssh" || family == "ecdsa" || family == "sk" || family == "rsa"
}

// keyTypeOf returns the type of key that a name stands for. OpenSSH also takes
// the name of an RSA signature algorithm for that of an RSA key.
func keyTypeOf(name string) string {
	switch name {
	case ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512:
		return ssh.KeyAlgoRSA
	case ssh.CertAlgoRSASHA256v01, ssh.CertAlgoRSASHA512v01:
		return ssh.CertAlgoRSAv01
	}
	return name
}

// parseKey reads TYPE BASE64 [COMMENT].
func parseKey(text string) (ssh.PublicKey, error) {
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(blanks, r) })
	if len(fields) < 2 || !isKeyType(fields[0]) {
		return nil, errors.New("a key's type and its base64 text must follow the principals and options, " +
			"which hold no unquoted space")
	}
	wire, err := base64.StdEncoding.Strict().DecodeString(fields[1])
	if err != nil {
		return nil, errors.New("the key is cut short or is not base64")
	}
	key, err := ssh.ParsePublicKey(wire)
	if err != nil {
		return nil, fmt.Errorf("the key cannot be read: %.200q", err.Error())
	}
	if key.Type() != keyTypeOf(fields[0]) {
		return nil, fmt.Errorf("the key's type is %s, not %.80q", key.Type(), fields[0])
	}
	return key, nil
}

func (e *entry) parseOptions(options string) error {
	if strings.HasSuffix(options, ",") {
		return errors.New("the options end in a comma; no space may come between them")
	}
	seen := map[string]bool{}
	for options != "" {
		var option string
		option, options = cutUnquoted(options, ",")
		name, value, _ := strings.Cut(option, "=")
		name = strings.ToLower(name)
		if seen[name] {
			return fmt.Errorf("the option %s is given twice", name)
		}
		seen[name] = true

		var err error
		text, quoted := unquote(value)
		switch {
		case strings.EqualFold(option, "cert-authority"):
			e.authority = true
		case name != "namespaces" && name != "valid-after" && name != "valid-before":
			err = fmt.Errorf("%.80q is neither a key's type nor one of the options "+
				"cert-authority, namespaces, valid-after and valid-before", option)
		case !quoted:
			err = fmt.Errorf("the option %s needs a value in double quotes", name)
		case name == "namespaces":
			e.namespaces = patternList(text)
		case name == "valid-after":
			e.validAfter, err = parseTime(text)
		default:
			e.validBefore, err = parseTime(text)
		}
		if err != nil {
			return err
		}
	}
	if !e.validBefore.IsZero() && !e.validBefore.After(e.validAfter) {
		return errors.New("valid-before is not later than valid-after")
	}
	return nil
}

// parseTime reads YYYYMMDD[HHMM[SS]][Z]. A time without Z is read in UTC too,
// where ssh-keygen would take the local zone: a committed file must give the
// same verdict on every machine.
func parseTime(text string) (time.Time, error) {
	const layout = "20060102150405"
	digits, zoned := strings.CutSuffix(strings.ToUpper(text), "Z")
	if !zoned {
		digits = strings.TrimSuffix(digits, "UTC")
	}
	if n := len(digits); n == 8 || n == 12 || n == 14 {
		if t, err := time.Parse(layout[:n], digits); err == nil && t.Unix() > 0 {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.80q is not a time since 1970 in the form YYYYMMDD[HHMM[SS]][Z]", text)
}

// cutUnquoted cuts text around the first of separators that is outside double
// quotes.
func cutUnquoted(text, separators string) (before, after string) {
	quoted := false
	for i, r := range text {
		if r == '"' {
			quoted = !quoted
		} else if !quoted && strings.ContainsRune(separators, r) {
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// unquote takes off one pair of double quotes. It does not take text with \"
// in it, which OpenSSH reads one way in options and another in principals.
func unquote(text string) (string, bool) {
	text, opened := strings.CutPrefix(text, `"`)
	text, closed := strings.CutSuffix(text, `"`)
	return text, opened && closed && !strings.Contains(text, `"`) && !strings.HasSuffix(text, `\`)
}

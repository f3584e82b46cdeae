package transport

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

const (
	redacted = "[secret]"
	// A shorter secret turns up inside other words by chance, and hiding it there would give it away.
	distinctLength = 6
)

// secrets are the texts that a server may repeat, but that no error may hold.
// They are hidden in messages, never in a body that is yet to be parsed.
type secrets []string

// hide replaces each secret in text, be it plain, URL-encoded or in base64.
func (s secrets) hide(text string) string {
	var forms []string
	for _, secret := range s {
		// No form is shorter than the secret, and the pattern for a long token is costly.
		if secret = strings.ToValidUTF8(secret, ""); secret != "" && len(secret) <= len(text) {
			forms = append(append(forms, spellings(secret)), inBase64(secret)...)
		}
	}
	if forms == nil {
		return text
	}
	pattern := regexp.MustCompile(strings.Join(forms, "|"))
	pattern.Longest()
	return pattern.ReplaceAllLiteralString(text, redacted)
}

var wordCharacter = regexp.MustCompile(`^\w$`)

// spellings matches secret with any of its characters percent-encoded, since encoders differ on which to escape.
func spellings(secret string) string {
	var pattern strings.Builder
	for _, r := range secret {
		pattern.WriteString("(?:" + regexp.QuoteMeta(string(r)) + "|(?i:")
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&pattern, "%%%02X", b)
		}
		if r == ' ' {
			pattern.WriteString(`|\+`)
		}
		pattern.WriteString("))")
	}
	edge := func(i int) string {
		if len(secret) < distinctLength && wordCharacter.MatchString(secret[i:i+1]) {
			return `\b`
		}
		return ""
	}
	return edge(0) + pattern.String() + edge(len(secret)-1)
}

// inBase64 matches the characters that secret alone decides, at each of the
// three offsets that it can have in a longer encoded text.
func inBase64(secret string) (patterns []string) {
	eitherAlphabet := strings.NewReplacer("+", "[+-]", "/", "[/_]")
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, offset), secret...))
		if from, to := (offset*8+5)/6, (offset+len(secret))*8/6; to-from >= distinctLength {
			patterns = append(patterns, eitherAlphabet.Replace(encoded[from:to]))
		}
	}
	return patterns
}

// hideIn returns err, with another message if its own holds a secret, or is long.
// A library's error can repeat all that a server sent, such as a malformed header.
func (s secrets) hideIn(err error) error {
	const longest = 600
	text := s.hide(err.Error())
	if len(text) > longest {
		text = mapping.CutBytes(text, longest) + "…"
	}
	if text != err.Error() {
		return &rewordedError{text, err}
	}
	return err
}

// Redact makes an error of another protocol than HTTP fit for a message.
func Redact(err error, secret string) error { return secrets{secret}.hideIn(err) }

type rewordedError struct {
	text  string
	cause error
}

func (e *rewordedError) Error() string { return e.text }
func (e *rewordedError) Unwrap() error { return e.cause }

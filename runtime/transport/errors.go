package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// StatusError is a reply that is not a success.
type StatusError struct {
	Status int
	Detail string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.Status, http.StatusText(e.Status))
	if e.Detail != "" {
		text += ": " + Excerpt(e.Detail)
	}
	return text
}

// StatusOf returns the HTTP status behind err, or zero.
func StatusOf(err error) int {
	if _, ok := errors.AsType[*TokenError](err); ok {
		return 0
	}
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Status
	}
	return 0
}

// Suspect is what a refused login points at.
type Suspect uint8

// The suspects.
const (
	SuspectSecret Suspect = iota
	SuspectClientID
	SuspectScopes
	SuspectTokenURL
	// SuspectToken means that the endpoint refused a token or ticket that had just been issued.
	SuspectToken
	SuspectProxy
)

// LoginError means that the credentials were refused.
type LoginError struct {
	Detail  string
	Suspect Suspect
	// NextTry is set once the endpoint is stopped.
	NextTry time.Time
}

func (e *LoginError) Error() string {
	text := "the login was refused (" + Excerpt(e.Detail) + ")"
	if !e.NextTry.IsZero() {
		text += "; so that the account is not locked, these credentials are not tried again before " +
			e.NextTry.UTC().Format(time.RFC3339) + " or a restart of the runtime"
	}
	return text
}

// TokenError means that the identity provider gave no token, for another reason than the credentials.
type TokenError struct{ Err error }

func (e *TokenError) Error() string { return "get a token: " + e.Err.Error() }
func (e *TokenError) Unwrap() error { return e.Err }

// StallError means that a connection was given up for making no progress.
type StallError struct{ For time.Duration }

func (e *StallError) Error() string {
	return fmt.Sprintf("the connection was silent for %v", e.For.Round(time.Millisecond))
}
func (e *StallError) Unwrap() error { return context.DeadlineExceeded }

// Timeout is what a url.Error asks of the error that it wraps.
func (*StallError) Timeout() bool { return true }

// explainDrop rewords the many forms that a connection's sudden end takes, such as a bare "EOF".
func explainDrop(err error) error {
	op, _ := errors.AsType[*net.OpError](err)
	broken := op != nil && (op.Op == "read" || op.Op == "write") && !op.Timeout()
	if broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &rewordedError{"the connection was dropped by the server, or by something on the way", err}
	}
	return err
}

// Untrusted reports whether err is a server's certificate failing verification.
func Untrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// CertificateRefused reports whether err is a server's TLS alert about our certificate, or the lack of one.
func CertificateRefused(err error) bool {
	// crypto/tls exports no type for an alert that it has received.
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate")
}

// Excerpt makes text fit into one line of a message, which may go on after it. Unlike [Reply.Excerpt], it hides no secret.
func Excerpt(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if cut := mapping.CutBytes(text, 300); cut != text {
		return cut + "…"
	}
	return strings.TrimRight(text, ". ")
}

// Package api holds the runtime's request and reply types, their validation and
// defaults, and each destination kind's rules. It does no I/O.
//
// Each resource has one type here. Its json and doc tags give the wire format,
// the stored form, the Terraform schema and the reference documentation.
package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Path leads to an attribute, through names, map keys and list indexes.
type Path []string

// At returns the path extended by steps.
func (p Path) At(steps ...string) Path { return slices.Concat(p, steps) }

func (p Path) String() string { return strings.Join(p, ".") }

// Problem is something to tell the user about an attribute.
type Problem struct {
	Path    Path   `json:"path,omitzero"`
	Message string `json:"message"`
}

// Problems collects what is wrong with a request.
type Problems []Problem

// Add records a problem at path.
func (p *Problems) Add(path Path, format string, args ...any) {
	*p = append(*p, Problem{path, fmt.Sprintf(format, args...)})
}

// Err returns the problems as an Invalid error, or nil if there are none.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return &Error{Invalid, p.readable()}
}

// Code classifies an Error.
type Code string

// The error codes.
const (
	Invalid  Code = "invalid"
	NotFound Code = "not_found"
	Conflict Code = "conflict"
	// EndpointFailed means that a source or destination could not be used.
	EndpointFailed Code = "endpoint_failed"
	Internal       Code = "internal"
	// Unauthenticated means that there is no valid token, and Forbidden that the caller may not do this.
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	TooLarge        Code = "too_large"
	// Unavailable means that the runtime cannot serve for now.
	Unavailable Code = "unavailable"
)

// Error is the body of every reply that reports a failure.
type Error struct {
	Code     Code     `json:"code"`
	Problems Problems `json:"problems"`
}

// Errorf returns an Error with one problem.
func Errorf(code Code, path Path, format string, args ...any) *Error {
	e := &Error{Code: code}
	e.Problems.Add(path, format, args...)
	return e
}

// EndpointFailure names the endpoint that a cause comes from.
func EndpointFailure(at Path, name string, cause error) *Error {
	return Errorf(EndpointFailed, at, "endpoint %q: %v", name, cause)
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		if lines[i] = p.Message; len(p.Path) > 0 {
			lines[i] = p.Path.String() + ": " + p.Message
		}
	}
	return strings.Join(lines, "; ")
}

// GetStatus returns the HTTP status that carries the error.
func (e *Error) GetStatus() int {
	switch e.Code {
	case Invalid:
		return http.StatusUnprocessableEntity
	case NotFound:
		return http.StatusNotFound
	case Conflict:
		return http.StatusConflict
	case EndpointFailed:
		return http.StatusBadGateway
	case Unauthenticated:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// AsError returns the Error in err's chain, or else err as an Internal one.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Errorf(Internal, nil, "%v", err)
}

// Is reports whether err is an Error with the code.
func Is(err error, code Code) bool { return err != nil && AsError(err).Code == code }

// ReferredTo turns the absence of a resource into an error on the attribute that names it.
func ReferredTo(code Code, at Path, err error) error {
	if Is(err, NotFound) {
		return Errorf(code, at, "%v. Check the name; if it is made in the same configuration, refer to its resource instead of writing the name out", err)
	}
	return err
}

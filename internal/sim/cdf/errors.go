package cdf

import (
	"errors"
	"fmt"
	"net/http"
)

// refusal is the body of an error reply. An operation's other errors are
// faults in its input, and become a plain 400.
type refusal struct {
	Code       int          `json:"code"`
	Message    string       `json:"message"`
	Missing    []identifier `json:"missing,omitempty"`
	Duplicated []identifier `json:"duplicated,omitempty"`
}

var errUnauthorized = refuse(http.StatusUnauthorized, "Unauthorized")

func (r *refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return &refusal{Code: status, Message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func errorReply(err error) reply {
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		r = &refusal{Code: http.StatusBadRequest, Message: "Invalid request: " + err.Error()}
	}
	return jsonReply(r.Code, map[string]*refusal{"error": r})
}

// notFound refuses a request that refers to ids, or is nil when there are none.
func (p *project) notFound(message string, ids []identifier) error {
	if len(ids) == 0 {
		return nil
	}
	return &refusal{Code: http.StatusBadRequest, Message: message, Missing: p.offenders(ids)}
}

// duplicated is like notFound, for ids that are taken or repeated.
func (p *project) duplicated(status int, message string, ids []identifier) error {
	if len(ids) == 0 {
		return nil
	}
	return &refusal{Code: status, Message: message, Duplicated: p.offenders(ids)}
}

func listsDuplicates(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && len(r.Duplicated) > 0
}

func (p *project) offenders(ids []identifier) []identifier {
	if p.quirks[missingListsOne] {
		return ids[:1]
	}
	distinct, _ := p.splitRepeats(ids)
	return distinct
}

func checkCount(what string, n, most int) error {
	if n < 1 || n > most {
		return badRequest("The number of %s must be between 1 and %d, not %d", what, most, n)
	}
	return nil
}

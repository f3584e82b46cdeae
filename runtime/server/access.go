package server

import (
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

const (
	// roleExtension names the role that an operation needs, in the OpenAPI description.
	roleExtension = "x-role"
	tokenScheme   = "token"
)

// API serves the routes to callers whose role they allow.
type API struct {
	control *control.Control
	mux     *http.ServeMux
	// operations are the described ones, by the mux's pattern. No other route can be reached.
	operations map[string]*huma.Operation
	// reading holds a place for each large body that is being read.
	reading chan struct{}
}

func (a *API) admit(_ *huma.OpenAPI, op *huma.Operation) { a.operations[op.Method+" "+op.Path] = op }

func roleOf(op *huma.Operation) api.Role {
	role, _ := op.Extensions[roleExtension].(api.Role)
	return role
}

// Socket returns the handler for the private socket, whose every caller is the owner.
func (a *API) Socket() http.Handler {
	return a.guard(func(*http.Request) (control.Caller, error) { return a.control.Owner(), nil })
}

// Network returns the handler for callers with tokens.
func (a *API) Network() http.Handler {
	return a.guard(func(r *http.Request) (control.Caller, error) {
		caller, err := a.control.Access().Authenticate(r.Context(), api.BearerToken(r))
		caller.Address = api.AddressOf(r)
		return caller, err
	})
}

// guard reads no body for a caller who may not send it.
func (a *API) guard(identify func(*http.Request) (control.Caller, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, pattern := a.mux.Handler(r)
		op := a.operations[pattern]
		caller, err := control.Caller{Role: api.RolePublic}, error(nil)
		if op == nil || roleOf(op) != api.RolePublic {
			caller, err = identify(r)
		}
		if err == nil && op != nil {
			err = permit(caller, op)
		}
		if err == nil && op != nil && op.RequestBody != nil {
			err = a.admitBody(w, r)
		}
		if r.ContentLength != 0 && (err != nil || op == nil || op.RequestBody == nil) {
			abandonBody(w)
		}
		switch {
		case err != nil:
			a.control.Log.Warn("refused", "route", pattern, "from", r.RemoteAddr, "error", err)
			refuse(w, api.AsError(err))
		case op == nil:
			// Not an api.Error, which a client would take for "the resource is gone".
			http.NotFound(w, r)
		default:
			a.mux.ServeHTTP(w, r.WithContext(control.WithCaller(r.Context(), caller)))
		}
	})
}

func permit(caller control.Caller, op *huma.Operation) error {
	switch needed := roleOf(op); {
	case caller.Role.Includes(needed):
		return nil
	case needed == api.RoleOwner:
		return api.Errorf(api.Forbidden, nil, "%s may not %s, and neither may any other; run the command on the runtime's machine, with no address", caller.Name, op.OperationID)
	default:
		return api.Errorf(api.Forbidden, nil, "%s has the role %s, and this needs the role %s; use such a token", caller.Name, caller.Role, needed)
	}
}

func refuse(w http.ResponseWriter, refusal *api.Error) {
	if refusal.Code == api.Unauthenticated {
		w.Header().Set("WWW-Authenticate", `Bearer realm="tagsync"`)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refusal.GetStatus())
	_ = json.NewEncoder(w).Encode(refusal) // the caller may have gone
}

// Package server is the runtime's HTTP API. It only decodes, calls control and encodes.
package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

const mostCauses = 100

func init() { huma.NewError = requestError }

// requestError reports what huma refuses without the offending values, which can be passwords.
func requestError(status int, message string, causes ...error) huma.StatusError {
	e := &api.Error{Code: api.Invalid}
	if status >= http.StatusInternalServerError {
		e.Code = api.Internal
	}
	for _, cause := range causes[:min(len(causes), mostCauses)] {
		if detailer, ok := cause.(huma.ErrorDetailer); ok && status == http.StatusUnprocessableEntity {
			detail := detailer.ErrorDetail()
			e.Problems.Add(strings.Split(detail.Location, "."), "%s; the caller and the runtime may be different versions of tagsync", detail.Message)
		}
	}
	if status == http.StatusBadRequest && len(causes) > 0 {
		message = notJSON
	}
	if e.Problems == nil {
		e.Problems.Add(nil, "%s", message)
	}
	return e
}

// New returns the API. stop asks the process to shut down.
func New(c *control.Control, stop func()) *API {
	a := &API{c, http.NewServeMux(), map[string]*huma.Operation{}, make(chan struct{}, largeBodies)}
	config := huma.DefaultConfig("tagsync", api.Version)
	config.CreateHooks, config.DocsPath, config.SchemasPath, config.OpenAPIPath = nil, "", "", ""
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{tokenScheme: {Type: "http", Scheme: "bearer"}}
	config.OnAddOperation = append(config.OnAddOperation, a.admit)
	config.RejectUnknownQueryParameters = true
	addRoutes(humago.New(a.mux, config), c, stop)
	return a
}

type body[T any] struct{ Body T }

// deleted has a name, as each schema in the description needs one.
type deleted struct{}

type named struct {
	Name string `path:"name"`
}

type namedBody[T any] struct {
	Name string `path:"name"`
	Body T
}

// operation describes a route, which only callers with the role can reach. admitBody sets its limits.
func operation(id, method, path string, role api.Role) huma.Operation {
	op := huma.Operation{
		OperationID: id, Method: method, Path: path, MaxBodyBytes: -1, BodyReadTimeout: -1,
		Extensions: map[string]any{roleExtension: role},
	}
	if role != api.RolePublic {
		op.Security = []map[string][]string{{tokenScheme: {}}}
	}
	return op
}

func handle[In, Out any](routes huma.API, id, method, path string, role api.Role, do func(context.Context, *In) (Out, error)) {
	huma.Register(routes, operation(id, method, path, role), func(ctx context.Context, in *In) (*body[Out], error) {
		out, err := do(ctx, in)
		if err != nil {
			return nil, api.AsError(err)
		}
		return &body[Out]{out}, nil
	})
}

func command[In, Out any](routes huma.API, id, path string, role api.Role, do func(context.Context, In) (Out, error)) {
	handle(routes, id, http.MethodPost, path, role, func(ctx context.Context, in *body[In]) (Out, error) { return do(ctx, in.Body) })
}

func resource[S api.Spec, Record any](routes huma.API,
	get func(context.Context, string) (Record, error),
	put func(context.Context, string, api.Write[S]) (Record, error),
	remove func(context.Context, string) error,
) {
	var spec S
	kind, one := string(spec.Kind()), spec.Kind().Route()+"/{name}"
	command(routes, "create-"+kind, spec.Kind().Route(), api.RoleApply, func(ctx context.Context, w api.Write[S]) (Record, error) { return put(ctx, "", w) })
	handle(routes, "get-"+kind, http.MethodGet, one, api.RoleRead, func(ctx context.Context, in *named) (Record, error) { return get(ctx, in.Name) })
	handle(routes, "replace-"+kind, http.MethodPut, one, api.RoleApply, func(ctx context.Context, in *namedBody[api.Write[S]]) (Record, error) {
		return put(ctx, in.Name, in.Body)
	})
	handle(routes, "delete-"+kind, http.MethodDelete, one, api.RoleApply, func(ctx context.Context, in *named) (deleted, error) {
		return deleted{}, remove(ctx, in.Name)
	})
}

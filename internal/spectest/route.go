package spectest

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// route is one operation. kin-openapi's routers do not serve here: they match
// on the vendor's host, heed case, and know nothing of keys like "/a#name".
type route struct {
	method   string
	segments []string
	// selector is the query parameter that picks this operation from those on its path.
	selector   string
	operation  *openapi3.Operation
	parameters openapi3.Parameters
}

func routesOf(spec *openapi3.T) (routes []route) {
	for key, item := range spec.Paths.Map() {
		path, selector, _ := strings.Cut(key, "#")
		for method, operation := range item.Operations() {
			servers := spec.Servers
			if operation.Servers != nil {
				servers = *operation.Servers
			}
			_, hostAndBase, _ := strings.Cut(servers[0].URL, "://")
			_, base, _ := strings.Cut(hostAndBase, "/")
			routes = append(routes, route{method, segmentsOf(base + path), selector, operation, slices.Concat(item.Parameters, operation.Parameters)})
		}
	}
	slices.SortFunc(routes, func(a, b route) int { return b.specificity() - a.specificity() })
	return routes
}

func segmentsOf(path string) []string { return strings.Split(strings.Trim(path, "/"), "/") }

func isVariable(segment string) bool { return strings.HasPrefix(segment, "{") }

// specificity ranks "streams/updates/{marker}" above "streams/{webId}/value".
func (r *route) specificity() (rank int) {
	for _, segment := range r.segments {
		if rank *= 2; !isVariable(segment) {
			rank++
		}
	}
	if rank *= 2; r.selector != "" {
		rank++
	}
	return rank
}

func (v *vendor) sameName(a, b string) bool {
	return a == b || v.ignoreCase && strings.EqualFold(a, b)
}

func (v *vendor) hasParameter(query url.Values, name string) bool {
	for given := range query {
		if v.sameName(given, name) {
			return true
		}
	}
	return false
}

func (v *vendor) findRoute(method string, u *url.URL) (*route, error) {
	segments, query := segmentsOf(u.EscapedPath()), u.Query()
	err := errors.New("unknown route")
	for i := range v.routes {
		r := &v.routes[i]
		onPath := slices.EqualFunc(r.segments, segments, func(want, got string) bool {
			return v.sameName(want, got) || isVariable(want) && got != ""
		})
		if !onPath || r.selector != "" && !v.hasParameter(query, r.selector) {
			continue
		}
		if r.method == method {
			return r, nil
		}
		err = errors.New("the route does not have this method")
	}
	return nil, err
}

package spectest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

const mediaJSON = "application/json"

// placeholder stands, inside a batch, for a part of an earlier reply.
var placeholder = regexp.MustCompile(`\{\d+\}`)

// exchange is a request and its reply. The status is 0 when no whole reply was sent.
type exchange struct {
	label          string // where a nested exchange lies in its parent
	method         string
	url            *url.URL
	request, reply message
	status         int
}

type message struct {
	mediaType string
	body      []byte // decompressed
	err       error  // from decompressing
	// unchecked marks a body that cannot be known, or has no fixed form.
	unchecked bool
}

func newMessage(header http.Header, body []byte) message {
	m := message{body: body}
	m.mediaType, _, _ = mime.ParseMediaType(header.Get("Content-Type"))
	if len(body) > 0 && strings.EqualFold(header.Get("Content-Encoding"), "gzip") {
		var unzip io.Reader
		if unzip, m.err = gzip.NewReader(bytes.NewReader(body)); m.err == nil {
			m.body, m.err = io.ReadAll(unzip)
		}
	}
	return m
}

// check returns the violations in x and in what is nested in it.
func (v *vendor) check(x exchange) (violations []error) {
	if _, foreign := v.foreignPaths[x.url.Path]; foreign {
		return nil
	}
	note := func(part string, err error) {
		if err != nil {
			violations = append(violations, fmt.Errorf("%s%s %s: %s: %w", x.label, x.method, x.url.Path, part, err))
		}
	}
	r, err := v.findRoute(x.method, x.url)
	if err != nil {
		note("request", err)
		return violations
	}
	note("query", v.checkQuery(r, x.url))
	note("request body", r.checkRequestBody(x.request))
	if x.status != 0 {
		note(fmt.Sprint("reply ", x.status), r.checkReply(x.status, x.reply))
	}
	if v.nested != nil {
		for _, inner := range v.nested(x) {
			violations = append(violations, v.check(inner)...)
		}
	}
	return violations
}

func (v *vendor) checkQuery(r *route, u *url.URL) error {
	// The PI Web API takes the semicolons of selectedFields unescaped.
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, ";", "%3B"))
	if err != nil {
		return err
	}
	var faults []error
	for name, values := range query {
		i := slices.IndexFunc(r.parameters, func(p *openapi3.ParameterRef) bool {
			return p.Value.In == openapi3.ParameterInQuery && v.sameName(p.Value.Name, name)
		})
		if i < 0 {
			faults = append(faults, fmt.Errorf("unknown parameter %q", name))
		} else if err := checkParameter(r.parameters[i].Value.Schema.Value, values); err != nil {
			faults = append(faults, fmt.Errorf("parameter %q: %w", name, err))
		}
	}
	for _, p := range r.parameters {
		if p.Value.In == openapi3.ParameterInQuery && p.Value.Required && !v.hasParameter(query, p.Value.Name) {
			faults = append(faults, fmt.Errorf("parameter %q is required", p.Value.Name))
		}
	}
	return errors.Join(faults...)
}

func checkParameter(schema *openapi3.Schema, values []string) error {
	if schema.Type.Is(openapi3.TypeArray) {
		schema = schema.Items.Value
	} else if len(values) > 1 {
		return errors.New("given more than once")
	}
	for _, text := range values {
		if placeholder.MatchString(text) {
			continue
		}
		var value any = text
		if !schema.Type.Is(openapi3.TypeString) && json.Unmarshal([]byte(strings.ToLower(text)), &value) != nil {
			value = text
		}
		if err := checkValue(schema, value); err != nil {
			return err
		}
	}
	return nil
}

func (r *route) checkRequestBody(m message) error {
	declared := r.operation.RequestBody
	if declared == nil {
		return m.check(nil)
	}
	if len(m.body) == 0 && !declared.Value.Required {
		return nil
	}
	return m.check(declared.Value.Content)
}

func (r *route) checkReply(status int, m message) error {
	declared := r.operation.Responses.Status(status)
	if declared == nil {
		return errors.New("the route does not have this status")
	}
	if status == http.StatusSwitchingProtocols {
		return nil
	}
	return m.check(declared.Value.Content)
}

// check takes any body of a declared type other than JSON, such as protobuf.
func (m message) check(content openapi3.Content) error {
	declared := content.Get(m.mediaType)
	switch {
	case m.err != nil:
		return fmt.Errorf("decompress: %w", m.err)
	case m.unchecked, len(content) == 0 && len(m.body) == 0:
		return nil
	case len(content) == 0:
		return errors.New("a body where none is declared")
	case len(m.body) == 0 && (declared == nil || m.mediaType == mediaJSON):
		return errors.New("no body where one is declared")
	case declared == nil:
		return fmt.Errorf("undeclared content type %q", m.mediaType)
	case m.mediaType != mediaJSON || declared.Schema == nil:
		return nil
	}
	var value any
	if err := json.Unmarshal(m.body, &value); err != nil {
		return fmt.Errorf("invalid JSON: %w", err)
	}
	return checkValue(declared.Schema.Value, value)
}

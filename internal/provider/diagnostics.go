package provider

import (
	"errors"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

var summaries = map[api.Code]string{
	api.Invalid:        "Invalid configuration",
	api.NotFound:       "Not found in the runtime",
	api.Conflict:       "Refused by the runtime",
	api.EndpointFailed: "Cannot use the endpoint",
	api.Internal:       "The tagsync runtime failed",

	api.Unauthenticated: "The runtime needs a valid token",
	api.Forbidden:       "Not allowed by the runtime",
	api.TooLarge:        "Too large for the runtime",
	api.Unavailable:     "The runtime is not available",
}

// reporter puts problems on the attributes of one object type.
type reporter struct {
	diagnostics *diag.Diagnostics
	object      tftypes.Type
}

// validateConfig reports the mistakes that a configuration has whatever its unknown values turn out to be.
func validateConfig[T any](diagnostics *diag.Diagnostics, config tftypes.Value, validate func(T) api.Problems) {
	reporter{diagnostics, config.Type()}.failed(decode[T](config).check(validate).Err())
}

// failed reports err, if there is one.
func (r reporter) failed(err error) bool {
	if err == nil {
		return false
	}
	if cut, ok := errors.AsType[stopped](err); ok {
		r.add(cut.at, diag.NewErrorDiagnostic("Stopped before the end", cut.reason))
		return true
	}
	e, ok := errors.AsType[*api.Error](err)
	if !ok {
		r.diagnostics.AddError("Cannot use the tagsync runtime", err.Error())
		return true
	}
	for _, p := range e.Problems {
		r.add(p.Path, diag.NewErrorDiagnostic(naming(summaries[e.Code], p.Path), p.Message))
	}
	return true
}

// warn gives each attribute one warning, because Terraform shows only the first of those that share a summary.
func (r reporter) warn(summary string, problems api.Problems) {
	texts := map[string][]string{}
	for _, p := range problems {
		texts[p.Path.String()] = append(texts[p.Path.String()], p.Message)
	}
	for _, p := range problems {
		// Append drops the repeats.
		r.add(p.Path, diag.NewWarningDiagnostic(naming(summary, p.Path), strings.Join(texts[p.Path.String()], "\n\n")))
	}
}

// naming adds the attribute to a summary. For one that is nested or not set, Terraform shows only the resource's first line.
func naming(summary string, at api.Path) string {
	if len(at) == 0 {
		return summary
	}
	return summary + " (" + at.String() + ")"
}

func (r reporter) add(at api.Path, d diag.Diagnostic) {
	if resolved := r.resolve(at); len(resolved.Steps()) > 0 {
		d = diag.WithPath(resolved, d)
	}
	r.diagnostics.Append(d)
}

// resolve follows a path as far as the object type has it, and within a literal to its end.
func (r reporter) resolve(steps api.Path) path.Path {
	at, t := path.Empty(), r.object
	for _, step := range steps {
		if index, err := strconv.Atoi(step); t != nil && t.Is(tftypes.DynamicPseudoType) {
			if err == nil {
				at = at.AtListIndex(index)
			} else {
				at = at.AtName(step)
			}
		}
		switch container := t.(type) {
		case tftypes.Object:
			if t = container.AttributeTypes[step]; t != nil {
				at = at.AtName(step)
			}
		case tftypes.Map:
			at, t = at.AtMapKey(step), container.ElementType
		case tftypes.List:
			index, _ := strconv.Atoi(step)
			at, t = at.AtListIndex(index), container.ElementType
		}
	}
	return at
}

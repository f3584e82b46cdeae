package api

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Version is the product's version. A release sets it at link time.
var Version = "0.1.0"

// ProviderAddress is the provider's source in a Terraform configuration.
const ProviderAddress = "terraform.local/tagsync/tagsync"

// Kind is a type of resource, as it appears in messages and routes.
type Kind string

// The kinds of resource.
const (
	KindEndpoint Kind = "endpoint"
	KindPattern  Kind = "pattern"
	KindTask     Kind = "task"
)

// Route is the API path of the kind's collection.
func (k Kind) Route() string { return "/v1/" + string(k) + "s" }

// InWords is the kind as a sentence has it.
func (k Kind) InWords() string { return strings.ReplaceAll(string(k), "_", " ") }

// The API paths that belong to no one resource.
const (
	RouteRuntime       = "/v1/runtime"
	RouteStatus        = "/v1/status"
	RouteStop          = "/v1/stop"
	RouteEndpointCheck = "/v1/endpoint-checks"
	RoutePreview       = "/v1/previews"
	RouteBackfill      = "/v1/backfill-previews"
	RouteVerify        = "/v1/verifications"
	RouteSync          = "/v1/syncs"
	RoutePairs         = "/v1/pair-searches"
	RouteAudit         = "/v1/audit-searches"
	RouteValues        = "/v1/value-searches"
	RouteRepair        = "/v1/repairs"
	RoutePause         = "/v1/pauses"
	RouteTags          = "/v1/tag-searches"
	RouteIncidents     = "/v1/incident-searches"
)

// Spec is a resource as the user wrote it.
type Spec interface {
	Kind() Kind
	ResourceName() string
	// Validate finds the mistakes that need no connection to see.
	Validate() Problems
}

// Record is a stored resource, with what the runtime adds to it.
type Record[S Spec, Status any] struct {
	Spec   S      `json:"spec"`
	Status Status `json:"status"`
	// Warnings come only with the reply to a write.
	Warnings Problems `json:"warnings,omitzero"`
}

// Write creates or replaces a resource.
type Write[S Spec] struct {
	Spec S `json:"spec"`
	// Digest names the reviewed changes to carry out, for the kinds that have a preview.
	Digest string `json:"digest,omitzero"`
	// Nonce is that of the plan's Pin.
	Nonce string `json:"nonce,omitzero"`
}

// Hash returns a digest of the JSON form of parts.
func Hash(parts ...any) string {
	h := sha256.New()
	encoder := json.NewEncoder(h)
	for _, part := range parts {
		if err := encoder.Encode(part); err != nil {
			panic(err) // only this package's plain data is hashed
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// Or returns what p points to, or else the default.
func Or[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// namePattern leaves out the length: a counted repeat would take milliseconds to compile at each start of the provider.
var namePattern = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_. -]*$`)

// CheckName returns what is wrong with the resource's name that an attribute holds.
func CheckName(attribute, name string) (p Problems) {
	p.checkName(Path{attribute}, name)
	return p
}

func (p *Problems) checkName(path Path, name string) {
	if !namePattern.MatchString(name) || utf8.RuneCountInString(name) > 128 || strings.HasSuffix(name, " ") {
		p.Add(path, `%q is not a valid name; use up to 128 letters, digits, "_", "-", "." and inner spaces, starting with a letter, a digit or "_"`, name)
	}
}

func (p *Problems) checkRequired(path Path, text string) {
	if strings.TrimSpace(text) == "" {
		p.Add(path, "%s cannot be empty", path[len(path)-1])
	}
}

func (p *Problems) checkLength(path Path, text string, longest int) {
	if len(text) > longest {
		p.Add(path, "it is %d bytes long; use at most %d", len(text), longest)
	}
}

func (p *Problems) checkOneOf(path Path, value *string, allowed ...string) {
	if value != nil && !slices.Contains(allowed, *value) {
		p.Add(path, `%q is not allowed; use "%s"`, *value, strings.Join(allowed, `" or "`))
	}
}

func checkRange[N int | float64](p *Problems, path Path, value *N, lowest, highest N) {
	if value != nil && (*value < lowest || *value > highest) {
		p.Add(path, "%v is out of range; use a number from %v to %v", *value, lowest, highest)
	}
}

// NameTaken is the error for a resource that is given the name of another.
func NameTaken(kind Kind, name string) *Error {
	return Errorf(Conflict, Path{"name"}, "the runtime already has the %s %q. Choose another name, or import it: terraform import tagsync_%[1]s.NAME %[2]q. "+
		"If only its address in the configuration has changed, add a moved block", kind, name)
}

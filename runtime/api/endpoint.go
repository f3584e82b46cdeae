package api

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Endpoint is a named connection. Exactly one kind of settings is set.
type Endpoint struct {
	Name        string  `json:"name" doc:"The name that patterns refer to. Unique in the runtime, ignoring case."`
	Description *string `json:"description,omitzero" doc:"Free text, for the people who read the configuration. Default: none."`
	PI          *PI     `json:"pi,omitzero" doc:"A PI Data Archive, reached through PI Web API. Set exactly one of the kinds of connection."`
	CDF         *CDF    `json:"cdf,omitzero" doc:"A Cognite Data Fusion project. Set exactly one of the kinds of connection."`
	CDS         *CDS    `json:"cds,omitzero" doc:"A namespace of AVEVA CONNECT data services. Set exactly one of the kinds of connection."`
	Stage       *Stage  `json:"stage,omitzero" doc:"tagsync's own tag store, with tables that SQL can query: a SQLite file in the runtime's home, or else a PostgreSQL schema. Set exactly one of the kinds of connection."`
	Files       *Files  `json:"files,omitzero" doc:"A folder, an S3 bucket or an Azure container, for the Parquet, CSV or JSON Lines files of views. Set exactly one of the kinds of connection."`
	Kafka       *Kafka  `json:"kafka,omitzero" doc:"A Kafka cluster or an Event Hubs namespace, for the messages of views. Set exactly one of the kinds of connection."`
	Zone        *string `json:"zone,omitzero" doc:"In a cluster, only the nodes that were started with this --zone connect to the endpoint. It counts as a connection setting. A runtime that works alone serves every zone. Default: every node can reach it."`
	Limits      *Limits `json:"limits,omitzero" doc:"The most load that all patterns and tasks together put on this endpoint. Default: that of each limit."`
}

// EndpointStatus is what the runtime adds to an Endpoint.
type EndpointStatus struct {
	SecretUpdatedAt string `json:"secret_updated_at" doc:"When the stored secret last changed, in RFC 3339."`
}

// Limits bounds the load on an endpoint.
type Limits struct {
	RequestsPerSecond *float64 `json:"requests_per_second,omitzero" doc:"Requests a second, counting each request inside a batch. Default: 200."`
	Concurrency       *int     `json:"concurrency,omitzero" doc:"Requests under way at once. Default: 5 for CDF, and otherwise 8."`
	BytesPerSecond    *int     `json:"bytes_per_second,omitzero" doc:"Bytes a second on the wire, both ways together, for thin links. At least 1000. Default: no limit."`
	Timeout           *string  `json:"timeout,omitzero" doc:"How long a request may go without sending or receiving anything before it is given up, from 1s to 1h. Default: 60s."`
	Channels          *int     `json:"channels,omitzero" doc:"For PI: the live channels that may be open at once, each for up to about 180 tags. Tags that get none are polled. Default: 2000, since AVEVA saw PI Web API slow down at 2500."`
}

// DefaultTimeout applies to an endpoint that sets none.
const DefaultTimeout = time.Minute

// Load is Limits with the defaults filled in.
type Load struct {
	RequestsPerSecond float64
	Concurrency       int
	// BytesPerSecond is zero for no limit.
	BytesPerSecond int
	// Timeout is how long a request may make no progress. Zero means DefaultTimeout.
	Timeout  time.Duration
	Channels int
}

// settings is what each kind of endpoint declares.
type settings interface {
	validate(p *Problems, at Path)
	// secrets returns the secret fields, by path within the settings.
	secrets() map[string]**string
	hosts(at Path) []Host
	// ways says in which ways it is set up, or is not. It repeats no text of the settings.
	ways() map[string]bool
	defaultConcurrency() int
	// rules is nil for a kind that cannot be a pattern's destination.
	rules() *mapping.Rules
}

// kindFields are the fields of an Endpoint that hold settings, each named as its attribute.
var kindFields = func() (fields []reflect.StructField) {
	for f := range reflect.TypeFor[Endpoint]().Fields() {
		if f.Type.Implements(reflect.TypeFor[settings]()) {
			f.Name, _, _ = strings.Cut(f.Tag.Get("json"), ",")
			fields = append(fields, f)
		}
	}
	return fields
}()

// EndpointKinds names them all, for a sentence.
func EndpointKinds() string {
	var names []string
	for _, f := range kindFields {
		names = append(names, f.Name)
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// kinds returns the settings that are set, by attribute.
func (e Endpoint) kinds() map[string]settings {
	kinds, fields := map[string]settings{}, reflect.ValueOf(e)
	for _, f := range kindFields {
		if s := fields.FieldByIndex(f.Index); !s.IsNil() {
			kinds[f.Name] = s.Interface().(settings)
		}
	}
	return kinds
}

func (e Endpoint) settings() (string, settings) {
	for name, s := range e.kinds() {
		return name, s
	}
	panic("endpoint was not validated")
}

// Kind implements Spec.
func (Endpoint) Kind() Kind { return KindEndpoint }

// ResourceName implements Spec.
func (e Endpoint) ResourceName() string { return e.Name }

// Validate implements Spec. The other methods need a valid endpoint.
func (e Endpoint) Validate() (p Problems) {
	p.checkName(Path{"name"}, e.Name)
	if e.Zone != nil {
		p.checkName(Path{"zone"}, *e.Zone)
	}
	if len(e.kinds()) != 1 {
		p.Add(nil, "set exactly one of %s", EndpointKinds())
		return p
	}
	name, s := e.settings()
	s.validate(&p, Path{name})
	for path, secret := range e.secretFields() {
		if *secret != nil && **secret == "" {
			p.Add(strings.Split(path, "."), "the secret is empty; give its value, or null to keep the stored one")
		}
	}
	if e.Limits != nil {
		e.Limits.validate(&p, Path{"limits"})
	}
	return p
}

func (l Limits) validate(p *Problems, at Path) {
	checkRange(p, at.At("requests_per_second"), l.RequestsPerSecond, 0.1, 100_000)
	checkRange(p, at.At("concurrency"), l.Concurrency, 1, 256)
	checkRange(p, at.At("bytes_per_second"), l.BytesPerSecond, 1000, 2_000_000_000)
	checkRange(p, at.At("channels"), l.Channels, 0, 100_000)
	if timeout := l.timeout(); timeout < time.Second || timeout > time.Hour {
		p.Add(at.At("timeout"), `%q is not a duration from 1s to 1h; write it like "90s" or "5m"`, *l.Timeout)
	}
}

// timeout is zero if the text is malformed.
func (l Limits) timeout() time.Duration {
	if l.Timeout == nil {
		return DefaultTimeout
	}
	timeout, _ := time.ParseDuration(*l.Timeout)
	return timeout
}

// Type is the attribute that holds the endpoint's settings, such as "pi".
func (e Endpoint) Type() string {
	name, _ := e.settings()
	return name
}

// AllRules holds those of every destination.
var AllRules = []*mapping.Rules{&CDSRules, &CDFRules, &CDFSpaceRules, &PIRules, &StageRules}

// Rules returns what the endpoint allows as a destination, or nil if it cannot be one.
func (e Endpoint) Rules() *mapping.Rules {
	_, s := e.settings()
	return s.rules()
}

// Ways names those in which the endpoint is set up, for a report that anybody may see.
func (e Endpoint) Ways() []string {
	_, s := e.settings()
	ways := s.ways()
	maps.DeleteFunc(ways, func(_ string, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(ways))
}

// OnDisk reports whether the endpoint is a file or a folder of the runtime's machine.
func (e Endpoint) OnDisk() bool {
	return e.StageFile() != "" || (e.Files != nil && e.Files.Folder != nil)
}

// Load returns the limits in force.
func (e Endpoint) Load() Load {
	_, s := e.settings()
	limits := Or(e.Limits, Limits{})
	return Load{
		RequestsPerSecond: Or(limits.RequestsPerSecond, 200),
		Concurrency:       Or(limits.Concurrency, s.defaultConcurrency()),
		BytesPerSecond:    Or(limits.BytesPerSecond, 0),
		Timeout:           limits.timeout(),
		Channels:          Or(limits.Channels, 2000),
	}
}

// Secrets maps the dotted path of each secret to its value. Empty means not given.
type Secrets map[string]string

func (e Endpoint) secretFields() map[string]**string {
	name, s := e.settings()
	fields := map[string]**string{}
	for path, field := range s.secrets() {
		fields[name+"."+path] = field
	}
	return fields
}

// Secrets returns an entry for each secret that the endpoint can have.
func (e Endpoint) Secrets() Secrets {
	secrets := Secrets{}
	for path, field := range e.secretFields() {
		secrets[path] = Or(*field, "")
	}
	return secrets
}

// WithSecrets returns a copy that holds just these secrets; nil removes them all.
func (e Endpoint) WithSecrets(secrets Secrets) Endpoint {
	var out Endpoint
	encoded, _ := json.Marshal(e) // plain data always makes the round trip
	_ = json.Unmarshal(encoded, &out)
	for path, field := range out.secretFields() {
		if *field = nil; secrets[path] != "" {
			*field = new(secrets[path])
		}
	}
	return out
}

// Fingerprint covers the settings that decide where a secret goes: all but the
// name, description, limits and the secrets themselves. A stage's file counts even where it follows from the name.
func (e Endpoint) Fingerprint() string {
	e = e.WithSecrets(nil)
	if file := e.StageFile(); file != "" {
		e.Stage.File = &file
	}
	// One address can be two machines in two networks.
	if e.Zone != nil {
		return Hash(e.kinds(), series.Fold(*e.Zone))
	}
	return Hash(e.kinds())
}

// EndpointCheck asks whether an endpoint could be stored as given.
type EndpointCheck struct {
	Endpoint Endpoint `json:"endpoint"`
	// Stored is the name that the endpoint has in the runtime; empty for a new one.
	Stored string `json:"stored,omitzero"`
}

// EndpointVerdict is the reply to an EndpointCheck that passed.
type EndpointVerdict struct {
	// Changed reports that the connection settings or a secret differ from the stored ones.
	Changed  bool     `json:"changed"`
	Warnings Problems `json:"warnings,omitzero"`
}

package provider

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

// managed is every resource: S holds its arguments, and Status its computed attributes.
type managed[S api.Spec, Status any] struct {
	session     *session
	description string
	// plan, if set, returns the planned state of a resource that is not being destroyed.
	plan func(context.Context, planning[S]) (tftypes.Value, error)
	// digest, if set, finds the reviewed changes in the planned status.
	digest func(Status) string
	// applied, if set, is told of each write.
	applied func(S)
	// local holds attributes that only Terraform keeps, beside the timeouts.
	local map[string]field
	// adjust, if set, edits the schema.
	adjust func(map[string]field)
	// finish, if set, runs after each write and returns the final state. If it fails, the write stays on record.
	finish func(context.Context, *connection, S, tftypes.Value) (tftypes.Value, error)
}

const restAdvice = "What was done is kept; plan again to see the rest."

// writeTimeout is long for the kinds that write to a destination.
func (m *managed[S, Status]) writeTimeout() time.Duration {
	if m.digest != nil {
		return longTimeout
	}
	return usualTimeout
}

// planning is what a resource's plan hook works from.
type planning[S api.Spec] struct {
	reporter
	runtime *connection
	config  decoded[S]
	// prior is null, and stored and nonce are empty, for a resource that is being created.
	prior, proposed tftypes.Value
	stored, nonce   string
}

var (
	_ resource.ResourceWithModifyPlan     = (*managed[api.Task, api.TaskStatus])(nil)
	_ resource.ResourceWithValidateConfig = (*managed[api.Task, api.TaskStatus])(nil)
	_ resource.ResourceWithImportState    = (*managed[api.Task, api.TaskStatus])(nil)
	_ resource.ResourceWithIdentity       = (*managed[api.Task, api.TaskStatus])(nil)
)

var namePath = path.Root("name")

func (*managed[S, Status]) kind() string {
	var spec S
	return string(spec.Kind())
}

func (*managed[S, Status]) in(runtime *connection) client.Resources[S, Status] {
	return client.Resources[S, Status]{Client: runtime.Client}
}

func (m *managed[S, Status]) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typeName + "_" + m.kind()
	resp.ResourceBehavior.MutableIdentity = true
}

func (m *managed[S, Status]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	fields := fieldsOf(reflect.TypeFor[S](), false)
	maps.Copy(fields, fieldsOf(reflect.TypeFor[Status](), true))
	maps.Copy(fields, m.local)
	if m.adjust != nil {
		m.adjust(fields)
	}
	resp.Schema = schema.Schema{MarkdownDescription: m.description, Attributes: withOneNull(resourceAttributes(fields)), Blocks: resourceTimeouts(ctx, m.writeTimeout())}
}

func (m *managed[S, Status]) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The " + m.kind() + "'s name."},
	}}
}

func (*managed[S, Status]) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	validateConfig(&resp.Diagnostics, req.Config.Raw, S.Validate)
}

func (*managed[S, Status]) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, namePath, namePath, req, resp)
}

func (m *managed[S, Status]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	report := reporter{&resp.Diagnostics, req.Plan.Raw.Type()}
	runtime, kept, err := m.connect(ctx, req.Private)
	if report.failed(err) || req.Plan.Raw.IsNull() {
		return
	}
	p := planning[S]{reporter: report, runtime: runtime, config: decodeArguments[S](req.Config.Raw), prior: req.State.Raw, proposed: req.Plan.Raw}
	// The two passes of a replacement see different private data, so that counts only with a prior state.
	if !p.prior.IsNull() {
		p.stored, p.nonce, p.proposed = nameOf(p.prior), kept.Nonce, p.inPriorForms()
	}
	if report.failed(m.checkName(ctx, p)) || m.plan == nil {
		return
	}
	if planned, err := m.plan(ctx, p); !report.failed(err) && !report.failed(p.checkForms()) {
		resp.Plan.Raw = planned
	}
}

func (m *managed[S, Status]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	m.put(ctx, opCreate, "", req.Config, req.Plan, result{&resp.State, resp.Identity, resp.Private, &resp.Diagnostics})
}

func (m *managed[S, Status]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	m.put(ctx, opUpdate, nameOf(req.State.Raw), req.Config, req.Plan, result{&resp.State, resp.Identity, resp.Private, &resp.Diagnostics})
}

// put reads the configuration, since only that holds the write-only secrets.
func (m *managed[S, Status]) put(ctx context.Context, operation, stored string, config tfsdk.Config, plan tfsdk.Plan, out result) {
	ctx, cancel := within(ctx, plan.Raw, operation, m.writeTimeout())
	defer cancel()
	report := reporter{out.diagnostics, plan.Raw.Type()}
	runtime, err := m.session.connect(ctx)
	if report.failed(err) {
		return
	}
	write := api.Write[S]{Spec: decode[S](config.Raw).value}
	if m.digest != nil {
		write.Digest = m.digest(decode[Status](plan.Raw).value)
		write.Nonce = m.session.plannedPattern(write.Spec.ResourceName()).nonce
	}
	record, err := m.in(runtime).Put(ctx, stored, write)
	if report.failed(explain(ctx, err, restAdvice)) {
		return
	}
	if m.applied != nil {
		m.applied(write.Spec)
	}
	report.warn("Applied "+m.kind()+" "+write.Spec.ResourceName(), record.Warnings)
	state, err := fillUnknown(plan.Raw, record.Status)
	if err == nil && m.finish != nil {
		state, err = m.finish(ctx, runtime, write.Spec, state)
	}
	report.failed(err)
	out.set(ctx, state, runtime)
}

func (m *managed[S, Status]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := within(ctx, req.State.Raw, opRead, usualTimeout)
	defer cancel()
	report := reporter{&resp.Diagnostics, req.State.Raw.Type()}
	runtime, _, err := m.connect(ctx, req.Private)
	if report.failed(err) {
		return
	}
	out := result{&resp.State, resp.Identity, resp.Private, &resp.Diagnostics}
	state, err := m.stored(ctx, runtime, report.object, nameOf(req.State.Raw))
	if api.Is(err, api.NotFound) {
		out.set(ctx, req.State.Raw, runtime) // the framework wants an identity even now
		resp.State.RemoveResource(ctx)
		return
	}
	if report.failed(explain(ctx, err, "Check that the runtime answers.")) {
		return
	}
	for _, name := range append(slices.Collect(maps.Keys(m.local)), timeoutsBlock) {
		state = withAttribute(state, name, attribute(req.State.Raw, name))
	}
	out.set(ctx, withFormsOf[S](req.State.Raw, state), runtime)
}

// stored returns a resource as the runtime has it.
func (m *managed[S, Status]) stored(ctx context.Context, runtime *connection, object tftypes.Type, name string) (tftypes.Value, error) {
	state := tftypes.NewValue(object, nil)
	record, err := m.in(runtime).Get(ctx, name)
	if err != nil {
		return state, err
	}
	return overlay(state, record.Spec, record.Status)
}

func (m *managed[S, Status]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	ctx, cancel := within(ctx, req.State.Raw, opDelete, usualTimeout)
	defer cancel()
	runtime, _, err := m.connect(ctx, req.Private)
	if err == nil {
		err = m.in(runtime).Delete(ctx, nameOf(req.State.Raw))
	}
	reporter{&resp.Diagnostics, req.State.Raw.Type()}.failed(explain(ctx, err, "Destroy it again."))
}

func nameOf(state tftypes.Value) string {
	return as[string](attribute(state, "name"))
}

// private is what a resource keeps out of sight in Terraform's state.
type private struct {
	// Runtime is the id of the runtime that holds the resource.
	Runtime string `json:"runtime"`
	// Nonce is new with each refresh, and reaches the apply through the saved plan.
	Nonce string `json:"nonce"`
}

const privateKey = "tagsync"

type privateData interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// connect refuses another runtime than the resource's own, where it would look deleted and be made a second time.
func (m *managed[S, Status]) connect(ctx context.Context, data privateData) (runtime *connection, kept private, err error) {
	if runtime, err = m.session.connect(ctx); err != nil {
		return nil, kept, err
	}
	if encoded, _ := data.GetKey(ctx, privateKey); encoded != nil {
		err = json.Unmarshal(encoded, &kept)
	}
	if kept.Runtime != "" && kept.Runtime != runtime.id {
		err = api.Errorf(api.Conflict, nil, "this %s is held by another runtime than the one that the provider reaches now. "+
			"Check address, TAGSYNC_ADDRESS and TAGSYNC_HOME. To move it on purpose, stop the old runtime and run `terraform state rm` on it", m.kind())
	}
	return runtime, kept, err
}

// result is the parts of a response that record a resource.
type result struct {
	state       *tfsdk.State
	identity    *tfsdk.ResourceIdentity
	private     privateData
	diagnostics *diag.Diagnostics
}

func (r result) set(ctx context.Context, state tftypes.Value, runtime *connection) {
	r.state.Raw = state
	encoded, _ := json.Marshal(private{runtime.id, rand.Text()}) // strings always encode
	r.diagnostics.Append(r.private.SetKey(ctx, privateKey, encoded)...)
	r.diagnostics.Append(r.identity.SetAttribute(ctx, namePath, nameOf(state))...)
}

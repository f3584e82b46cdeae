package provider_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// diagnostics keeps what the provider tells Terraform, whose output shows no attribute paths, and warnings to no test.
type diagnostics struct {
	mu                 sync.Mutex
	failures, warnings []message
}

func (d *diagnostics) add(all []*tfprotov6.Diagnostic) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, one := range all {
		var steps []string
		for _, step := range one.Attribute.Steps() {
			steps = append(steps, fmt.Sprint(step))
		}
		list := &d.warnings
		if one.Severity == tfprotov6.DiagnosticSeverityError {
			list = &d.failures
		}
		*list = append(*list, message{strings.Join(steps, "."), one.Summary + ": " + one.Detail})
	}
}

func (d *diagnostics) take() (failures, warnings []message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	failures, warnings, d.failures, d.warnings = d.failures, d.warnings, nil, nil
	return failures, warnings
}

func (m message) among(all []message) bool {
	return slices.ContainsFunc(all, func(other message) bool { return other.on == m.on && strings.Contains(other.says, m.says) })
}

// listener overhears the calls of a plan.
type listener struct {
	tfprotov6.ProviderServer
	heard *diagnostics
}

func (l listener) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	resp, err := l.ProviderServer.ConfigureProvider(ctx, req)
	l.heard.add(resp.Diagnostics)
	return resp, err
}

func (l listener) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	resp, err := l.ProviderServer.ValidateResourceConfig(ctx, req)
	l.heard.add(resp.Diagnostics)
	return resp, err
}

func (l listener) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	resp, err := l.ProviderServer.ValidateDataResourceConfig(ctx, req)
	l.heard.add(resp.Diagnostics)
	return resp, err
}

func (l listener) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	resp, err := l.ProviderServer.ReadResource(ctx, req)
	l.heard.add(resp.Diagnostics)
	return resp, err
}

func (l listener) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp, err := l.ProviderServer.PlanResourceChange(ctx, req)
	l.heard.add(resp.Diagnostics)
	return resp, err
}

func (l listener) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	resp, err := l.ProviderServer.ReadDataSource(ctx, req)
	l.heard.add(resp.Diagnostics)
	return resp, err
}

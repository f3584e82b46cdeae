package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Serve answers the Terraform that started this process.
func Serve() error {
	// Unless given a level, the framework traces every element of a list, each at a cost that grows
	// with those before it. A pattern of 100,000 listed tags would then take many minutes to plan.
	levels := []string{"TF_LOG_SDK_FRAMEWORK"}
	// The protocol traces every call, which a Terraform that keeps no log parses only to throw it away.
	if os.Getenv("TF_LOG")+os.Getenv("TF_LOG_PROVIDER") == "" {
		levels = append(levels, "TF_LOG_SDK_PROTO")
	}
	for _, level := range levels {
		if err := os.Setenv(level, cmp.Or(os.Getenv(level), "info")); err != nil {
			return err
		}
	}
	return tf6server.Serve(api.ProviderAddress, NewServer)
}

// frameworkServer is all that the framework answers and this provider uses.
type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// server overhears the one call that the framework keeps from a resource.
type server struct {
	frameworkServer
	session *session
}

// NewServer returns the provider as Terraform calls it.
func NewServer() tfprotov6.ProviderServer {
	s := &session{}
	return server{providerserver.NewProtocol6(&tagsyncProvider{s})().(frameworkServer), s}
}

// UpgradeResourceState is the only call that Terraform makes for everything in its state, even what is tainted and not refreshed.
func (s server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	var state struct{ Name string }
	if req.RawState != nil && json.Unmarshal(req.RawState.JSON, &state) == nil {
		s.session.own(api.Kind(strings.TrimPrefix(req.TypeName, typeName+"_")), state.Name)
	}
	return s.frameworkServer.UpgradeResourceState(ctx, req)
}

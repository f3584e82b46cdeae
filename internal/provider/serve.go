package provider

import (
	"cmp"
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Serve answers the Terraform that started this process.
func Serve(ctx context.Context) error {
	// Unless given a level, the framework traces every element of a list, each at a cost that grows
	// with those before it. A pattern of 100,000 listed tags would then take many minutes to plan.
	const frameworkLevel = "TF_LOG_SDK_FRAMEWORK"
	if err := os.Setenv(frameworkLevel, cmp.Or(os.Getenv(frameworkLevel), "info")); err != nil {
		return err
	}
	return providerserver.Serve(ctx, New, providerserver.ServeOpts{Address: api.ProviderAddress})
}

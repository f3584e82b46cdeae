package connectortest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// Checks is a test with the checks that a destination's harness embeds. Each ends the test when it fails.
type Checks struct{ testing.TB }

// Must wants no error.
func (c Checks) Must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// Equal wants no difference. It takes empty for nil, and an error for one that it wraps.
func (c Checks) Equal(got, want any) {
	c.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors(), cmpopts.EquateNaNs()); diff != "" {
		c.Fatalf("(-want +got):\n%s", diff)
	}
}

// Succeed wants a call to have worked for all of its items.
func (c Checks) Succeed(outcomes []connector.Outcome, err error) {
	c.Helper()
	c.Must(err)
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			c.Fatalf("item %d: %v", i, outcome.Err)
		}
	}
}

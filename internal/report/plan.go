// Package report turns the JSON form of a Terraform plan into Markdown for a pull request.
package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxPlanBytes is above a plan that names a million tags.
const maxPlanBytes = 512 << 20

const showAdvice = "save a plan with `terraform plan -out=FILE`, and pass the output of `terraform show -json FILE`"

// Plan is the part of `terraform show -json` that a report draws on. Variables, outputs' values and the configuration can hold secrets, and are never read.
type Plan struct {
	FormatVersion string `json:"format_version"`
	// PlannedValues tells a plan from a state.
	PlannedValues *struct{}                            `json:"planned_values"`
	Errored       bool                                 `json:"errored"`
	Resources     []resourceChange                     `json:"resource_changes"`
	Outputs       map[string]struct{ Actions actions } `json:"output_changes"`
	Invocations   []struct{ Address string }           `json:"action_invocations"`
	Checks        []check                              `json:"checks"`
}

type resourceChange struct {
	Address         string
	PreviousAddress string `json:"previous_address"`
	Mode, Type      string
	Change          struct {
		Actions         actions
		Before, After   any
		AfterUnknown    any `json:"after_unknown"`
		BeforeSensitive any `json:"before_sensitive"`
		AfterSensitive  any `json:"after_sensitive"`
		Importing       *struct{}
	}
}

type actions []string

// verb is empty where nothing changes.
func (a actions) verb() string {
	if len(a) > 1 {
		return "replace"
	}
	switch action := strings.Join(a, ""); action {
	case "no-op", "read", "":
		return ""
	case "delete":
		return "destroy"
	case "create", "update", "forget":
		return action
	default:
		return code(action)
	}
}

type check struct {
	Instances []struct {
		Address struct {
			Display string `json:"to_display"`
		}
		Status   string
		Problems []struct{ Message string }
	}
}

// Read takes the output of `terraform show -json`, also as Windows PowerShell saves it. Its errors never quote the input.
func Read(input io.Reader) (*Plan, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), maxPlanBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxPlanBytes:
		return nil, fmt.Errorf("the plan is larger than %d MB; lower preview_limit, or split the configuration", maxPlanBytes>>20)
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("the input is empty; " + showAdvice)
	case bytes.HasPrefix(text, []byte("PK")):
		return nil, errors.New("the input is a saved plan, which only Terraform can read; pass the output of `terraform show -json FILE`")
	case bytes.HasPrefix(text, []byte(`{"@level"`)):
		return nil, errors.New("the input is the log of `terraform plan -json`; " + showAdvice)
	}
	var plan Plan
	err = json.Unmarshal(text, &plan)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("the input is cut short or is not JSON, at byte %d of %d; %s, with nothing around it", syntax.Offset, len(text), showAdvice)
	}
	switch clash, ok := errors.AsType[*json.UnmarshalTypeError](err); {
	case plan.FormatVersion != "" && !strings.HasPrefix(plan.FormatVersion, "1."):
		return nil, errors.New("the plan's format_version is not 1.x; use a newer tagsync")
	case ok && clash.Field != "":
		return nil, fmt.Errorf("the input's %s is not as Terraform writes it; %s", clash.Field, showAdvice)
	case err != nil || plan.FormatVersion == "" || (plan.PlannedValues == nil && plan.Resources == nil):
		return nil, errors.New("the input is a state, or other JSON than a plan; " + showAdvice)
	}
	return &plan, nil
}

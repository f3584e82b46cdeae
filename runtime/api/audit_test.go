package api_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestEditsNameEachSettingThatDiffers(t *testing.T) {
	before := api.Endpoint{Name: "a", Description: new("<old>"), Limits: &api.Limits{Concurrency: new(2)}}
	after := api.Endpoint{Name: "a", Stage: &api.Stage{}, Limits: &api.Limits{Concurrency: new(3)}}
	want := map[string]api.Edit{"description": {Old: "<old>"}, "stage": {New: "{}"}, "limits.concurrency": {Old: "2", New: "3"}}
	if got := api.Edits(before, after); !reflect.DeepEqual(got, want) {
		t.Errorf("Edits = %v, want %v", got, want)
	}
}

func TestEditsAbridgeALongListAndStillSeeItsEnd(t *testing.T) {
	ending := func(tag string) api.Selection {
		return api.Selection{Tags: append(slices.Repeat([]string{"TAG"}, 10_000), tag)}
	}
	if edit := api.Edits(ending("A"), ending("B"))["tags"]; edit.Old == edit.New || len(edit.New) > 600 {
		t.Errorf("the edit is %v, want two short texts that differ", edit)
	}
}

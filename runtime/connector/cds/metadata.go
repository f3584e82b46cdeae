package cds

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// metadata is a stream's. Whether its keys have case is not documented, so they are matched without.
type metadata map[string]string

// spelling returns the key as the stream has it, or else in lower case.
func (m metadata) spelling(key string) string {
	key = strings.ToLower(key)
	if _, ok := m[key]; !ok {
		for _, have := range slices.Sorted(maps.Keys(m)) {
			if strings.EqualFold(have, key) {
				return have
			}
		}
	}
	return key
}

func (m metadata) get(key string) string { return m[m.spelling(key)] }

func (d *Destination) metadataOf(ctx context.Context, id string) (m metadata, err error) {
	err = d.call(ctx, d.get(streamPath(id)+"/Metadata"), &m)
	return m, err
}

// addMetadata gives each key in lower case, and also as it is spelled among the properties that are asked for.
func (d *Destination) addMetadata(ctx context.Context, found map[string]*plan.Existing, asked []string) error {
	folded := slices.DeleteFunc(slices.Collect(maps.Keys(found)), func(id string) bool { return found[id].Type == unreadable })
	ids := textsOf(folded, func(id string) string { return found[id].ID })
	outcomes, err := d.each(ctx, ids, func(ctx context.Context, i int) error {
		e := found[folded[i]]
		m, err := d.metadataOf(ctx, e.ID)
		names := slices.Clone(asked)
		for key := range m {
			names = append(names, mapping.MetadataPrefix+strings.ToLower(key))
		}
		for _, name := range names {
			if key, ok := strings.CutPrefix(name, mapping.MetadataPrefix); ok && key != mapping.MarkKey && m.get(key) != "" {
				e.Properties[name] = m.get(key)
			}
		}
		e.Mark = m.get(mapping.MarkKey)
		return err
	})
	for i, outcome := range outcomes {
		switch {
		case errors.Is(outcome.Err, connector.ErrGone):
			delete(found, folded[i])
		case hasStatus(outcome.Err, http.StatusForbidden):
			found[folded[i]].Type = unreadable
		case outcome.Err != nil:
			err = fmt.Errorf("stream %q: %w", ids[i], outcome.Err)
		}
	}
	if err != nil {
		return fmt.Errorf("read metadata: %w", err)
	}
	return nil
}

var escapePointer = strings.NewReplacer("~", "~0", "/", "~1")

// patch sets the keys of want, and removes those that are empty there. A PUT would
// wipe what others have written, as the customer's metadata rules do.
func (d *Destination) patch(ctx context.Context, id string, have, want metadata) error {
	type step struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value,omitzero"`
	}
	var steps []step
	for _, key := range slices.Sorted(maps.Keys(want)) {
		s := step{"add", "/" + escapePointer.Replace(have.spelling(key)), want[key]}
		if s.Value == "" {
			s.Op = "remove"
		}
		if have.get(key) != s.Value {
			steps = append(steps, s)
		}
	}
	if steps == nil {
		return nil
	}
	return d.call(ctx, d.withJSON(http.MethodPatch, streamPath(id)+"/Metadata", steps), new(metadata))
}

// editMetadata looks again after a refusal, as a removal that was repeated finds its key gone.
func (d *Destination) editMetadata(ctx context.Context, id string, want metadata) error {
	for again := false; ; again = true {
		have, err := d.metadataOf(ctx, id)
		if err != nil {
			return err
		}
		err = d.patch(ctx, id, have, want)
		if again || !hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusPreconditionFailed) {
			return err
		}
	}
}

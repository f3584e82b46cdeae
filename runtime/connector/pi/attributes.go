package pi

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// Attributes implements connector.Catalog.
func (s *Source) Attributes(ctx context.Context, ids []series.TagID, names []string) (map[series.TagID][]string, error) {
	routes := make([]string, len(ids))
	for i, id := range ids {
		routes[i] = "points/" + pointWebID(id) + "/attributes?" + selecting("Items.Name", "Items.Value")
	}
	replies, err := getEach[list[struct {
		Name  string
		Value any
	}]](ctx, s, routes, transport.Foreground)
	if err != nil {
		return nil, fmt.Errorf("read point attributes: %w", err)
	}
	values := make(map[series.TagID][]string, len(ids))
	for i, reply := range replies {
		if reply == nil {
			continue
		}
		items, err := reply.items()
		if err != nil {
			return nil, err
		}
		texts := make([]string, len(names))
		for _, item := range items {
			if j := slices.Index(names, strings.ToLower(item.Name)); j >= 0 {
				texts[j], _ = attributeText(item.Value)
			}
		}
		values[ids[i]] = texts
	}
	return values, nil
}

func (s *Source) attribute(ctx context.Context, ids []series.TagID, name string, priority transport.Priority) (map[series.TagID]string, error) {
	routes := make([]string, len(ids))
	for i, id := range ids {
		routes[i] = "points/" + pointWebID(id) + "/attributes/" + url.PathEscape(name)
	}
	replies, err := getEach[struct{ Value any }](ctx, s, routes, priority)
	if err != nil {
		return nil, fmt.Errorf("read the attribute %s: %w", name, err)
	}
	values := make(map[series.TagID]string, len(ids))
	for i, reply := range replies {
		if reply == nil {
			continue
		}
		text, plain := attributeText(reply.Value)
		if !plain {
			return nil, fmt.Errorf("%w: the attribute %s has no plain Value", errMalformed, name)
		}
		values[ids[i]] = text
	}
	return values, nil
}

// attributeText gives a flag as 0 or 1, whichever way the server spells it.
func attributeText(value any) (text string, plain bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	case bool:
		return map[bool]string{false: "0", true: "1"}[value], true
	default:
		return "", false
	}
}

// DigitalSets implements connector.Catalog.
func (s *Source) DigitalSets(ctx context.Context, archive series.Archive, names []string) (map[string][]series.DigitalState, error) {
	type named struct {
		WebID, Name string
		Value       int
	}
	sets, err := getList[named](ctx, s, "dataservers/"+serverWebID(archive.GUID)+"/enumerationsets?"+selecting("Items.WebId", "Items.Name"))
	if err != nil {
		return nil, fmt.Errorf("list the digital sets: %w", err)
	}
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[series.Fold(name)] = true
	}
	sets = slices.DeleteFunc(sets, func(set named) bool { return !wanted[series.Fold(set.Name)] })
	routes := make([]string, len(sets))
	for i, set := range sets {
		routes[i] = "enumerationsets/" + url.PathEscape(set.WebID) + "/enumerationvalues?" + selecting("Items.Name", "Items.Value")
	}
	replies, err := getEach[list[named]](ctx, s, routes, transport.Foreground)
	if err != nil {
		return nil, fmt.Errorf("read the digital sets: %w", err)
	}
	states := make(map[string][]series.DigitalState, len(sets))
	for i, reply := range replies {
		if reply == nil {
			continue
		}
		items, err := reply.items()
		if err != nil {
			return nil, fmt.Errorf("read the digital set %q: %w", sets[i].Name, err)
		}
		set := series.Fold(sets[i].Name)
		for _, item := range items {
			states[set] = append(states[set], series.DigitalState{Code: item.Value, Name: item.Name})
		}
	}
	return states, nil
}

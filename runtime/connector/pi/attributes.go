package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// universal are attributes that points of every class have. Only these can be asked
// for by name, since one name that a point lacks fails its whole reply.
var universal = strings.Fields(`archiving changedate changer compdev compdevpercent compmax compmin compressing creationdate creator
	datasecurity descriptor digitalset displaydigits engunits excdev excdevpercent excmax excmin exdesc pointid pointsource
	ptclassname ptsecurity recno scan shutdown sourcetag span step typicalvalue zero`)

// Attributes implements connector.Catalog.
func (s *Source) Attributes(ctx context.Context, ids []series.TagID, names []string) (map[series.TagID][]string, error) {
	return s.attributes(ctx, ids, names, transport.Foreground)
}

func (s *Source) attributes(ctx context.Context, ids []series.TagID, names []string, priority transport.Priority) (map[series.TagID][]string, error) {
	query := "/attributes?" + selecting("Items.Name", "Items.Value")
	if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(universal, name) }) {
		query += "&" + url.Values{"name": slices.Compact(slices.Sorted(slices.Values(names)))}.Encode()
	}
	routes := make([]string, len(ids))
	for i, id := range ids {
		routes[i] = "points/" + pointWebID(id) + query
	}
	replies, err := decodeEach(ctx, s, routes, priority, func(reply transport.Reply, texts *[]string) (err error) {
		*texts, err = decodeAttributes(reply, names)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the attributes %s: %w", strings.Join(names, ", "), err)
	}
	values := make(map[series.TagID][]string, len(ids))
	for i, texts := range replies {
		if texts != nil {
			values[ids[i]] = *texts
		}
	}
	return values, nil
}

// decodeAttributes returns the text of each named attribute, which is empty if the reply lacks it.
func decodeAttributes(reply transport.Reply, names []string) ([]string, error) {
	texts := make([]string, len(names))
	return texts, decodeItems(reply, func(d *jx.Decoder) error {
		var name string
		var value jx.Raw
		err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
			switch string(key) {
			case "Name":
				name, err = sharedText(d)
			case "Value":
				value, err = d.Raw()
			default:
				err = d.Skip()
			}
			return err
		})
		for i := range names {
			if err == nil && strings.EqualFold(name, names[i]) {
				texts[i], err = attributeText(value)
			}
		}
		return err
	})
}

// attributeText gives a flag as 0 or 1, whichever way the server spells it.
func attributeText(raw []byte) (string, error) {
	var value any
	err := json.Unmarshal(raw, &value)
	switch value := value.(type) {
	case nil:
		return "", err
	case string:
		return value, nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case bool:
		return map[bool]string{false: "0", true: "1"}[value], nil
	default:
		return "", errors.New("an attribute has no plain Value")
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

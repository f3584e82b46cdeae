package pi

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// setNeed is a digital point's need of a set. The zero value is any other point's.
type setNeed struct {
	digital bool
	name    string
	states  []series.DigitalState
}

func needOf(o *plan.Object) setNeed {
	if o.Type != string(series.Digital) {
		return setNeed{}
	}
	return setNeed{true, o.Properties["digitalset"], inCodeOrder(o.States)}
}

func inCodeOrder(states []series.DigitalState) []series.DigitalState {
	return slices.SortedFunc(slices.Values(states), func(a, b series.DigitalState) int { return cmp.Compare(a.Code, b.Code) })
}

func sameStates(a, b []series.DigitalState) bool {
	return slices.EqualFunc(a, b, func(a, b series.DigitalState) bool { return a.Code == b.Code && strings.EqualFold(a.Name, b.Name) })
}

// setsOf returns the WebID of each of the archive's digital sets, by folded name.
func (d *Destination) setsOf(ctx context.Context) (map[string]string, error) {
	sets, err := getList[struct{ WebID, Name string }](ctx, d.source, d.setsRoute()+"?"+selecting("Items.WebId", "Items.Name"))
	if err != nil {
		return nil, fmt.Errorf("list the digital sets: %w", err)
	}
	webIDs := make(map[string]string, len(sets))
	for _, set := range sets {
		webIDs[series.Fold(set.Name)] = set.WebID
	}
	return webIDs, nil
}

func (d *Destination) setsRoute() string {
	return "dataservers/" + serverWebID(d.server.Load().archive.GUID) + "/enumerationsets"
}

// judgeSets returns why each need cannot be met, and the sets that are yet to be made, by folded name.
func (d *Destination) judgeSets(ctx context.Context, needs []setNeed) (faults []error, absent map[string]setNeed, err error) {
	faults, absent = make([]error, len(needs)), map[string]setNeed{}
	first, contested := map[string]setNeed{}, map[string]bool{}
	for _, need := range needs {
		if key := series.Fold(need.name); need.digital && !first[key].digital {
			first[key] = need
		} else if need.digital && !sameStates(first[key].states, need.states) {
			contested[key] = true
		}
	}
	if len(first) == 0 {
		return faults, absent, nil
	}
	existing, err := d.setsOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	held, err := d.source.DigitalSets(ctx, d.server.Load().archive, slices.Collect(maps.Keys(first)))
	if err != nil {
		return nil, nil, err
	}
	for i, need := range needs {
		switch key := series.Fold(need.name); {
		case !need.digital:
		case existing[key] != "":
			faults[i] = need.checkAgainst(inCodeOrder(held[key]))
		case contested[key]:
			faults[i] = fmt.Errorf("source sets with different states would both be the digital set %q; make mapping.properties.digitalset tell them apart", need.name)
		default:
			if faults[i] = need.checkNew(); faults[i] == nil {
				absent[key] = need
			}
		}
	}
	return faults, absent, nil
}

func (n setNeed) checkAgainst(held []series.DigitalState) error {
	if sameStates(n.states, held) {
		return nil
	}
	i := 0
	for i < min(len(held), len(n.states)) && sameStates(held[i:i+1], n.states[i:i+1]) {
		i++
	}
	stateAt := func(states []series.DigitalState) string {
		if i == len(states) {
			return "no more states"
		}
		return fmt.Sprintf("%d=%q", states[i].Code, states[i].Name)
	}
	return fmt.Errorf("the digital set %q has %s where the source's has %s; make its states the same in PI, or give new points another set with mapping.properties.digitalset",
		n.name, stateAt(held), stateAt(n.states))
}

func (n setNeed) checkNew() error {
	if err := checkName(n.name); err != nil {
		return fmt.Errorf("its digital set cannot be named %q, as %w; change mapping.properties.digitalset", n.name, err)
	}
	if len(n.states) == 0 {
		return fmt.Errorf("the digital set %q cannot be created, as the source shows no states in it; check that the source's account may read the set", n.name)
	}
	if last := len(n.states) - 1; n.states[0].Code != 0 || n.states[last].Code != last {
		return fmt.Errorf("the digital set %q cannot be created, as the source's states are not numbered from 0 without gaps; create it in PI", n.name)
	}
	return nil
}

// draftName is what a set is called until it has all of its states. Under its own name, one that
// was interrupted would pass for someone else's set with other states, and be a conflict for good.
func (n setNeed) draftName() string {
	h := fnv.New32a()
	_, _ = fmt.Fprint(h, series.Fold(n.name), n.states)
	return fmt.Sprintf("tagsync-draft-%08x", h.Sum32())
}

// ensureSets makes the sets that the objects need, and returns why an object cannot have its own.
func (d *Destination) ensureSets(ctx context.Context, objects []plan.Object) ([]error, error) {
	needs := make([]setNeed, len(objects))
	for i := range objects {
		needs[i] = needOf(&objects[i])
	}
	faults, absent, err := d.judgeSets(ctx, needs)
	if err != nil || len(absent) == 0 {
		return faults, err
	}
	failures, err := d.makeSets(ctx, slices.Collect(maps.Values(absent)))
	if err != nil {
		return nil, err
	}
	// What counts is what the archive holds now, since a repeated command fails although it has worked.
	if faults, absent, err = d.judgeSets(ctx, needs); err != nil {
		return nil, err
	}
	for i, need := range needs {
		if key := series.Fold(need.name); need.digital && absent[key].digital {
			faults[i] = cmp.Or(failures[key], fmt.Errorf("the server created the digital set %q, but does not show it yet", need.name))
		}
	}
	return faults, nil
}

// makeSets returns the failures by folded name.
func (d *Destination) makeSets(ctx context.Context, needs []setNeed) (map[string]error, error) {
	scripts, drafts := make([][]command, len(needs)), make([]string, len(needs))
	for i, need := range needs {
		drafts[i] = series.Fold(need.draftName())
		scripts[i] = []command{d.command(fmt.Sprintf("create the digital set %q", need.name), http.MethodPost, d.setsRoute(), map[string]string{"Name": need.draftName()})}
	}
	notStarted, err := d.perform(ctx, scripts)
	if err != nil {
		return nil, err
	}
	webIDs, err := d.setsOf(ctx)
	if err != nil {
		return nil, err
	}
	held, err := d.source.DigitalSets(ctx, d.server.Load().archive, drafts)
	if err != nil {
		return nil, err
	}
	for i, need := range needs {
		if scripts[i] = nil; webIDs[drafts[i]] != "" {
			scripts[i], notStarted[i] = d.setScript(need, webIDs[drafts[i]], len(held[drafts[i]])), nil
		}
	}
	notFinished, err := d.perform(ctx, scripts)
	if err != nil {
		return nil, err
	}
	failures := map[string]error{}
	for i, need := range needs {
		failures[series.Fold(need.name)] = cmp.Or(notStarted[i], notFinished[i])
	}
	return failures, nil
}

// setScript adds the states that a draft still lacks, and names it.
func (d *Destination) setScript(need setNeed, webID string, held int) (script []command) {
	route := "enumerationsets/" + url.PathEscape(webID)
	for _, state := range need.states[min(held, len(need.states)):] {
		script = append(script, d.command(fmt.Sprintf("add the state %q to the digital set %q", state.Name, need.name),
			http.MethodPost, route+"/enumerationvalues", map[string]any{"Name": state.Name, "Value": state.Code}))
	}
	return append(script, d.command(fmt.Sprintf("name the digital set %q", need.name), http.MethodPatch, route, map[string]string{"Name": need.name}))
}

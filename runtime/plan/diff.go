package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Diff decides the status of each wanted object, and the changes that are allowed.
func Diff(in Input) Result {
	d := differ{
		Input:     in,
		pairs:     make(map[string]Pair, len(in.Pairs)),
		claimants: make(map[target][]*Wanted, len(in.Wanted)),
	}
	for _, p := range in.Pairs {
		d.pairs[p.SourceID] = p
	}
	// In this order, even the rival that a conflict names does not depend on the input's.
	wanted := make([]*Wanted, len(in.Wanted))
	for i := range wanted {
		wanted[i] = &in.Wanted[i]
	}
	slices.SortFunc(wanted, func(a, b *Wanted) int { return byName(&a.Object, &b.Object) })
	for _, w := range wanted {
		if t, ok := d.target(w); ok {
			d.claimants[t] = append(d.claimants[t], w)
		}
		if w.Rename {
			d.claimants[d.newKey(w)] = append(d.claimants[d.newKey(w)], w)
		}
	}
	for _, w := range wanted {
		status, reason := d.decide(w)
		d.result.Findings = append(d.result.Findings, Finding{w.Name, status, reason})
		// A pair stops if its destination object is gone or has become another source's, unless this run replaces it.
		if (w.Paired != nil && !d.foreign(w, w.Paired)) || w.Abandons != "" || w.Moved || d.changed(w) {
			delete(d.pairs, w.SourceID)
		}
	}
	for _, p := range d.pairs {
		if !p.Orphaned {
			d.add(Change{
				Action:        Orphan,
				Object:        Object{Kind: p.Kind, SourceID: p.SourceID, Name: p.SourceName, Key: p.DestinationKey},
				DestinationID: p.DestinationID,
			})
		}
	}
	slices.SortFunc(d.result.Changes, func(a, b Change) int { return byName(&a.Object, &b.Object) })
	return d.result
}

func byName(a, b *Object) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.SourceID, b.SourceID))
}

type differ struct {
	Input
	pairs     map[string]Pair
	claimants map[target][]*Wanted
	result    Result
}

// target is what an object would write to: an existing object, or a new key.
type target struct {
	kind    Kind
	id, key string
}

func (d *differ) newKey(w *Wanted) target {
	if d.FoldKey == nil {
		return target{kind: w.Kind, key: w.Key}
	}
	return target{kind: w.Kind, key: d.FoldKey(w.Key)}
}

func (d *differ) target(w *Wanted) (target, bool) {
	switch {
	case w.Paired != nil:
		return target{kind: w.Kind, id: w.Paired.ID}, true
	case w.Fault != "" || len(w.Candidates) > 1:
		return target{}, false
	case len(w.Candidates) == 1:
		return target{kind: w.Kind, id: w.Candidates[0].ID}, true
	default:
		return d.newKey(w), true
	}
}

func (d *differ) add(c Change) { d.result.Changes = append(d.result.Changes, c) }

func (d *differ) changed(w *Wanted) bool {
	n := len(d.result.Changes)
	return n > 0 && d.result.Changes[n-1].SourceID == w.SourceID
}

func (d *differ) decide(w *Wanted) (Status, string) {
	if w.Paired != nil {
		return d.keep(w, d.pairs[w.SourceID])
	}
	if w.Fault != "" {
		return Conflict, w.Fault
	}
	if len(w.Candidates) > 1 {
		return Conflict, fmt.Sprintf("%d destination tags match it on %s; narrow the match", len(w.Candidates), w.MatchedOn)
	}
	if rival := d.rival(w); rival != nil {
		return Conflict, sharedKey(w, rival)
	}
	if len(w.Candidates) == 1 {
		return d.adopt(w, &w.Candidates[0])
	}
	if d.Allowed.Create {
		d.add(Change{Action: Create, Object: w.Object, MatchedOn: Created, Abandons: w.Abandons})
	}
	return Missing, ""
}

func sharedKey(w, rival *Wanted) string {
	key, setting := w.Key, "mapping.key"
	if len(w.Candidates) == 1 && !strings.EqualFold(w.Candidates[0].Key, key) {
		key, setting = w.Candidates[0].Key, "mapping.additional_matches"
	}
	return fmt.Sprintf("%q maps to the same destination tag, %q; make %s tell them apart, or select only one", rival.Name, key, setting)
}

// rival returns another object with a claim on w's target that is at least as good.
func (d *differ) rival(w *Wanted) *Wanted {
	t, _ := d.target(w)
	marked := len(w.Candidates) == 1 && w.Candidates[0].Mark == w.SourceID
	for _, other := range d.claimants[t] {
		if other != w && (other.Paired != nil || !marked) {
			return other
		}
	}
	return nil
}

func (d *differ) keep(w *Wanted, pair Pair) (Status, string) {
	have := w.Paired
	if reason := d.clash(w, have); reason != "" {
		return Conflict, reason
	}
	change, status := d.link(w, have, pair.MatchedOn)
	if w.Fault != "" && status == OutOfSync {
		return Conflict, w.Fault
	}
	if w.Rename {
		if reason := d.blocksRename(w); reason != "" {
			return Conflict, reason
		}
		if change.Edits == nil {
			change.Edits = map[string]Edit{}
		}
		change.Key, change.Edits[d.KeyProperty], status = w.Key, Edit{have.Key, w.Key}, OutOfSync
	}
	switch {
	case pair.Orphaned || w.Moved:
		change.Action = Adopt
	case change.Edits != nil:
		change.Action = Update
	case change.Pair() != pair:
		change.Action, change.SetMark = Refresh, false
	default:
		return status, ""
	}
	d.add(change)
	return status, ""
}

func (d *differ) blocksRename(w *Wanted) string {
	if w.Fault != "" {
		return w.Fault
	}
	if slices.ContainsFunc(w.Candidates, func(e Existing) bool { return e.ID != w.Paired.ID }) {
		return fmt.Sprintf("%q cannot be renamed, as %q exists already; use another mapping.key", w.Paired.Key, w.Key)
	}
	for _, other := range d.claimants[d.newKey(w)] {
		if other != w {
			return sharedKey(w, other)
		}
	}
	return ""
}

const anotherSourceAdvice = "use another mapping.key for this one or, if that tag's archive was rebuilt as this one, take_over_marks_from"

func (d *differ) adopt(w *Wanted, have *Existing) (Status, string) {
	switch claim, claimed := d.Claims[have.ID]; {
	case claim.FedBy != "" && claim.SourceID != w.SourceID:
		return Conflict, fmt.Sprintf("%q is fed by pattern %q, from %q; use another mapping.key for this one", have.Key, claim.FedBy, claim.SourceName)
	case claim.FedBy != "":
		return Conflict, fmt.Sprintf("%q is fed by pattern %q; select the tag in only one of the two, or move it with takes_over_from", have.Key, claim.FedBy)
	case claimed && claim.SourceID != w.SourceID && !d.Gone[claim.SourceID]:
		return Conflict, fmt.Sprintf("%q is the copy of another source tag, %q (%s); %s", have.Key, claim.SourceName, claim.SourceID, anotherSourceAdvice)
	}
	if reason := d.clash(w, have); reason != "" {
		return Conflict, reason
	}
	change, status := d.link(w, have, w.MatchedOn)
	// What carries our mark was made or adopted for this source before, under review.
	if d.Allowed.Adopt || have.Mark == w.SourceID {
		change.Action, change.Abandons = Adopt, w.Abandons
		d.add(change)
	}
	return status, ""
}

// foreign reports whether have is marked as the copy of another source that may still exist.
func (d *differ) foreign(w *Wanted, have *Existing) bool {
	return have.Mark != "" && have.Mark != w.SourceID && !d.Gone[have.Mark]
}

// clash says why w may not write to have.
func (d *differ) clash(w *Wanted, have *Existing) string {
	if d.foreign(w, have) {
		return fmt.Sprintf("%q is marked as the copy of another source tag, %s; %s", have.Key, have.Mark, anotherSourceAdvice)
	}
	if !slices.Contains(w.Fits, have.Type) {
		return fmt.Sprintf("%q is of type %s, which cannot hold %s values; use another mapping.key for this tag", have.Key, have.Type, w.SourceType)
	}
	return ""
}

// link returns the change, still without its action, that pairs w with have and brings have into line.
func (d *differ) link(w *Wanted, have *Existing, matchedOn string) (Change, Status) {
	change := Change{Object: w.Object, DestinationID: have.ID, MatchedOn: matchedOn, SeenMark: have.Mark}
	change.Key, change.Type, change.Properties, change.States = have.Key, have.Type, nil, nil
	change.SetMark = d.Allowed.Update && have.Mark != w.SourceID
	var edits map[string]Edit
	for _, name := range d.Watched {
		if old, want := have.Property(name), w.Properties[name]; old != want && !w.Frozen && !slices.Contains(w.Unwritable, name) {
			if edits == nil {
				edits = map[string]Edit{}
			}
			edits[name] = Edit{old, want}
		}
	}
	if edits == nil {
		return change, Found
	}
	if d.Allowed.Update && w.Fault == "" {
		change.Edits = edits
	}
	return change, OutOfSync
}

// Property returns one by name, and allows for destinations that change the case of metadata keys.
func (e *Existing) Property(name string) string {
	if value, ok := e.Properties[name]; ok {
		return value
	}
	return e.Properties[strings.ToLower(name)]
}

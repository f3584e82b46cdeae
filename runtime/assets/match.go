package assets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// intended starts the destination id of a pair that is stored before its object is created.
// If the reply is lost, the next run knows the object in that place as this sync's own.
const intended = "intended:"

// isOpenIntent is false once the pair is orphaned: whatever takes that place later is another's.
func isOpenIntent(pair *store.Pair) bool {
	return strings.HasPrefix(pair.DestinationID, intended) && !pair.Orphaned
}

// item is an object that the destination should have, with all that is found out about it.
type item struct {
	source *series.Asset
	parent *item
	// name is its path at the source, and key the one that it should have at the destination.
	name, key string
	// step orders the items: by kind, and within that by what they need of their own kind.
	step int
	// container says that it is only part of the destination's path.
	container bool

	// copy is its counterpart at the destination, if there is one, and pair is set if that is by a stored pair.
	copy *series.Asset
	pair *store.Pair
	// heir says that this sync made the copy, for a namesake that the source no longer has.
	heir bool

	want, have map[string]string
	fault      string
	aside      bool
	// usable says that after this run it exists, under its name, for others to refer to.
	usable bool
	change *plan.Change
}

// templated tells an attribute that its template makes.
func (it *item) templated() bool {
	return it.source.Kind == series.Attribute && it.source.Template != nil
}

// implied tells the items that are found by their place alone.
func (it *item) implied() bool { return it.container || it.templated() }

// stepsPerKind is beyond any depth that AF allows.
const stepsPerKind = 1 << 16

// layOut makes an item for each part of the destination's path, and for each asset to copy.
func (s *survey) layOut() {
	var root, database *item
	for depth, name := range s.to {
		path := s.to[:depth+1].String()
		kind := []series.AssetKind{series.AssetServer, series.Database, series.Element}[min(depth, 2)]
		root = &item{source: &series.Asset{Kind: kind, ID: series.Fold(path), Name: name}, parent: root, name: path, key: path, container: true}
		if s.items = append(s.items, root); kind == series.Database {
			database = root
		}
	}
	server, assets := s.items[0], inScope(s.source, s.catalog)
	s.bySource = make(map[string]*item, len(assets))
	for _, a := range assets {
		it := &item{source: a, name: a.Path}
		switch it.parent = s.bySource[a.Parent.ID]; {
		case it.parent != nil:
		case a.Kind == series.UnitClass:
			it.parent = server
		case a.Kind == series.Element || a.Kind == series.ElementLink:
			it.parent = root
		default:
			it.parent = database
		}
		s.items, s.bySource[a.ID] = append(s.items, it), it
	}
	for _, it := range s.items {
		s.order(it)
	}
	slices.SortStableFunc(s.items, func(a, b *item) int { return cmp.Compare(a.step, b.step) })
	seen := map[string]int{}
	for _, it := range s.items {
		if s.place(it); it.source.Kind == series.EventFrame {
			if seen[it.key]++; seen[it.key] > 1 {
				suffix := fmt.Sprintf(" #%d", seen[it.key])
				it.name, it.key = it.name+suffix, it.key+suffix
			}
		}
	}
}

func (s *survey) order(it *item) int {
	if it.step == 0 {
		it.step = slices.Index(kinds, it.source.Kind)*stepsPerKind + 1
		before := []*item{it.parent}
		if it.source.Kind == series.ElementTemplate || it.source.Kind == series.Unit {
			before = s.needs(it)
		}
		for _, other := range before {
			if other != nil && other != it && other.source.Kind == it.source.Kind {
				it.step = max(it.step, s.order(other)+1)
			}
		}
	}
	return it.step
}

// place works out an item's key, and for an event frame a name that tells it from its namesakes.
func (s *survey) place(it *item) {
	switch a := it.source; {
	case it.container:
	case a.Kind == series.Element || a.Kind == series.ElementLink:
		it.key = it.parent.key + `\` + a.Name
	case a.Kind == series.Attribute:
		it.name, it.key = it.parent.name+"|"+a.Name, it.parent.key+"|"+a.Name
	case a.Kind == series.EventFrame:
		above, label := it.parent, fmt.Sprintf(`\EventFrames[%s at %s]`, a.Name, a.Fields[series.FieldStart])
		if links := s.links(it); above.container && links != nil {
			above = links[0]
		}
		if it.name, it.key = above.name+label, above.key+label; above.container {
			it.name = s.source.Database.Path + label
		}
	case a.Kind == series.Unit || a.Kind == series.UnitClass:
		it.key = s.items[0].key + a.Path[min(len(s.source.Server.Path), len(a.Path)):]
	default:
		it.key = s.items[1].key + a.Path[min(len(s.source.Database.Path), len(a.Path)):]
	}
}

// links returns the elements that an item refers to by id, as far as they are copied.
func (s *survey) links(it *item) (elements []*item) {
	for _, id := range elementsOf(it.source) {
		if element := s.bySource[id]; element != nil {
			elements = append(elements, element)
		}
	}
	return elements
}

// needs returns the items that must be there for one to be written, its parent apart.
func (s *survey) needs(it *item) []*item {
	if it.templated() {
		return []*item{s.bySource[it.source.Template.ID]}
	}
	needed := s.links(it)
	for _, definition := range s.catalog.uses(it.source) {
		needed = append(needed, s.bySource[definition.ID])
	}
	return needed
}

// spot is where a name is unique.
type spot struct {
	parent *series.Asset
	kind   series.AssetKind
	name   string
}

func spotOf(parent, a *series.Asset, name, linkedID string) spot {
	switch a.Kind {
	case series.Unit:
		parent = nil // they are unique in the whole server
	case series.ElementLink:
		name = linkedID
	case series.EventFrame:
		name += "|" + a.Fields[series.FieldStart] + "|" + linkedID
	}
	return spot{parent, a.Kind, series.Fold(name)}
}

// occupants returns the destination's assets that are in an item's place, if it had the given name.
func (s *survey) occupants(it *item, name string) []*series.Asset {
	linkedID := ""
	if links := s.links(it); links != nil {
		if links[0].copy == nil {
			return nil
		}
		linkedID = links[0].copy.ID
	}
	if it.parent.copy == nil && it.source.Kind != series.Unit {
		return nil
	}
	return s.spots[spotOf(it.parent.copy, it.source, name, linkedID)]
}

// match finds each item's counterpart: by its pair, and else by its place.
func (s *survey) match() {
	s.copies, s.spots, s.taken = map[string]*series.Asset{}, map[spot][]*series.Asset{}, make(map[*series.Asset]*item, len(s.items))
	byPath := map[string]*series.Asset{}
	s.linkAt = map[spot]*series.Asset{}
	for a := range s.destination.Server.All() {
		linkedID, _, _ := strings.Cut(a.Fields[series.FieldElements], series.ListSeparator)
		if a.Linked != nil {
			linkedID = a.Linked.ID
			s.linkAt[spot{a.Parent, series.Element, series.Fold(a.Name)}] = a
		}
		at := spotOf(a.Parent, a, a.Name, linkedID)
		if s.spots[at] = append(s.spots[at], a); a.Kind != series.Attribute || a.Template == nil {
			s.copies[a.ID], byPath[string(a.Kind)+series.Fold(a.Path)] = a, a
		}
	}
	created := map[*series.Asset]bool{}
	for _, pair := range s.pairs {
		if a := byPath[string(pair.Kind)+series.Fold(pair.DestinationKey)]; a != nil && isOpenIntent(pair) {
			s.copies[pair.DestinationID] = a
		}
		if a := s.copies[pair.DestinationID]; a != nil && pair.MatchedOn == plan.Created {
			created[a] = true
		}
	}
	s.take(s.items[0], s.destination.Server)
	for _, it := range s.items {
		if pair := s.pairs[it.source.ID]; pair != nil && !it.implied() {
			if a := s.copies[pair.DestinationID]; a != nil && s.taken[a] == nil && s.within(a) {
				it.pair = pair
				s.take(it, a)
			}
		}
	}
	for _, it := range s.items[1:] {
		if it.copy == nil {
			s.matchByPlace(it)
			it.heir = created[it.copy]
		}
	}
}

func (s *survey) take(it *item, a *series.Asset) { it.copy, s.taken[a] = a, it }

// within is false for the elements that make up the destination's path, which are never anything's copy.
func (s *survey) within(a *series.Asset) bool {
	path, err := series.ParseAssetPath(a.Path)
	return a.Kind != series.Element || err != nil || !path.Holds(s.to)
}

func (s *survey) matchByPlace(it *item) {
	candidates := s.occupants(it, it.source.Name)
	if it.templated() {
		candidates = append(s.comingInto(it), s.formerSelf(it))
	}
	for _, a := range candidates {
		if a == nil || s.taken[a] != nil || (a.Kind == series.Attribute && a.Template != nil && !it.templated()) {
			continue
		}
		if pair := s.pairs[it.source.ID]; pair != nil && isOpenIntent(pair) {
			it.pair = pair
		}
		s.take(it, a)
		return
	}
}

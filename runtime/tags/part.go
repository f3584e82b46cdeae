package tags

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// additional follows the property in the MatchedOn of a pair that an additional match found.
const additional = " (additional match)"

// part is some of a preview's tags, and what comparing them showed.
type part struct {
	*survey
	// tags, input.Wanted and matches are parallel.
	tags    []series.Tag
	matches [][]mapping.Match
	pairs   map[series.TagID]store.Pair
	input   plan.Input

	result plan.Result
	batch  plan.Batch
	remarks
}

// anonymous is true for a preview of no particular pattern.
func (s *survey) anonymous() bool { return s.Pattern.Name == "" }

func (s *survey) orphans(ctx context.Context, sourceIDs []string) (*part, error) {
	pairs, err := s.Store.Pairs(ctx, plan.Tag, s.OwnerID, sourceIDs)
	if err != nil {
		return nil, fmt.Errorf("load the pairs: %w", err)
	}
	p := &part{survey: s}
	for _, pair := range pairs {
		p.input.Pairs = append(p.input.Pairs, pair.Pair)
	}
	p.diff()
	return p, nil
}

func (s *survey) compare(ctx context.Context, tags []series.Tag) (*part, error) {
	p := &part{survey: s, tags: tags, input: plan.Input{
		Watched: s.mapper.Watched(), Allowed: s.Pattern.Allowed(s.trigger), KeyProperty: s.Rules.Key.Name, FoldKey: s.Rules.FoldKey,
	}}
	p.mapTags()
	for _, step := range []func(context.Context) error{p.loadPairs, p.findPaired, p.findCandidates, p.findClaims, p.vet} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	p.diff()
	return p, nil
}

func (p *part) diff() {
	p.result = plan.Diff(p.input)
	if p.Pattern.TestTagCount != nil {
		p.result.Changes = slices.DeleteFunc(p.result.Changes, func(c plan.Change) bool { return c.Action == plan.Orphan })
	}
	if len(p.result.Changes) > 0 {
		p.batch = plan.Pack(p.result.Changes)
	}
}

func (p *part) mapTags() {
	p.input.Wanted, p.matches = make([]plan.Wanted, len(p.tags)), make([][]mapping.Match, len(p.tags))
	for i := range p.tags {
		tag := &p.tags[i]
		d := p.mapper.Map(tag)
		w := plan.Wanted{Fits: d.Types, Fault: d.Fault, Object: plan.Object{
			Kind: plan.Tag, SourceID: string(tag.ID), Name: tag.Name, SourceType: string(tag.Type), Key: d.Key, Properties: d.Properties,
			Selection: plan.Selection{Template: p.template, Frozen: p.frozen(tag.Name)},
		}}
		if owner := p.owner[tag.ID]; owner != fixedList {
			w.Query = p.Pattern.Queries[owner].Name
		}
		if len(d.Types) > 0 {
			w.Type = d.Types[0]
		}
		if p.Rules.NeedsStates {
			w.States = tag.States
		}
		if p.sameArchive && strings.EqualFold(d.Key, tag.Name) {
			w.Fault, d.Matches = "it would be its own copy, as the destination is the source's archive; give mapping.key a prefix", nil
		}
		if d.Cut != nil {
			p.cut.add(tag.Name + ": " + strings.Join(d.Cut, ", "))
		}
		p.input.Wanted[i], p.matches[i] = w, d.Matches
	}
}

// loadPairs finds each tag's pair: the pattern's own, or else one that it may take.
func (p *part) loadPairs(ctx context.Context) (err error) {
	ids, index := make([]string, len(p.tags)), make(map[string]int, len(p.tags))
	for i := range p.tags {
		ids[i], index[string(p.tags[i].ID)] = string(p.tags[i].ID), i
	}
	var own, others []store.Pair
	if !p.unpaired {
		own, err = p.Store.Pairs(ctx, plan.Tag, p.OwnerID, ids)
	}
	if err == nil && (p.anonymous() || (len(p.Givers) > 0 && p.trigger == api.Reviewed)) {
		others, err = p.Store.PairsFrom(ctx, plan.Tag, p.Destination.Scope(), ids)
	}
	if err != nil {
		return fmt.Errorf("load the pairs: %w", err)
	}
	p.pairs = make(map[series.TagID]store.Pair, len(own))
	for _, pair := range own {
		p.pairs[series.TagID(pair.SourceID)] = pair
	}
	for _, pair := range others {
		id, i := series.TagID(pair.SourceID), index[pair.SourceID]
		if mine, has := p.pairs[id]; has && !mine.Orphaned {
			continue
		}
		// A preview of no pattern takes the pairs that its mapping would have made too.
		finds := func(m mapping.Match) bool { return m.Value == pair.DestinationKey }
		if given := slices.Contains(p.Givers, pair.OwnerID); p.anonymous() && pair.FedBy != "" && (given || slices.ContainsFunc(p.matches[i], finds)) {
			pair.Template = p.template
			p.pairs[id] = pair
		} else if given && !p.anonymous() {
			p.pairs[id], p.input.Wanted[i].Moved = pair, true
		}
	}
	for _, pair := range p.pairs {
		p.input.Pairs = append(p.input.Pairs, pair.Pair)
	}
	return nil
}

// properties names what to read of destination tags.
func (p *part) properties(withMark bool) []string {
	if !withMark {
		return p.mapper.Watched()
	}
	return append(slices.Clone(p.mapper.Watched()), plan.MarkProperty)
}

// findPaired reads the destination side of the tags' pairs.
func (p *part) findPaired(ctx context.Context) error {
	reused, err := p.reused(ctx, p.tags, p.pairs)
	if err != nil {
		return p.sourceFailed(ctx, err)
	}
	var ids []string
	scope, withMark := p.Destination.Scope(), !p.Rules.CostlyMarks
	for _, pair := range p.pairs {
		if pair.Scope == scope {
			// Another source may have taken the tag of a pair that has not been fed.
			ids, withMark = append(ids, pair.DestinationID), withMark || pair.Orphaned
		}
	}
	existing, err := p.Destination.ByID(ctx, ids, p.properties(withMark))
	if err != nil {
		return p.destinationFailed(ctx, err)
	}
	for i := range p.tags {
		w := &p.input.Wanted[i]
		pair := p.pairs[p.tags[i].ID]
		switch have, exists := existing[pair.DestinationID]; {
		case !exists || pair.Scope != scope:
		case !reused[p.tags[i].ID]:
			w.Paired = &have
			p.settleKey(w, pair)
		case p.Rules.FoldKey(have.Key) == p.Rules.FoldKey(w.Key):
			w.Fault = fmt.Sprintf("it has taken the point id of %q, whose copy is %q; use a mapping.key with [tag.name]", pair.SourceName, have.Key)
		}
	}
	return nil
}

// settleKey decides for a pair whose destination tag has another key than the template gives.
func (p *part) settleKey(w *plan.Wanted, pair store.Pair) {
	have, policy := w.Paired, api.Or(p.Pattern.OnKeyChange, "")
	if have.Key == w.Key || strings.HasSuffix(pair.MatchedOn, additional) {
		return
	}
	line := fmt.Sprintf("%s: %s would be %s", w.Name, have.Key, w.Key)
	switch sameTag := p.Rules.FoldKey(have.Key) == p.Rules.FoldKey(w.Key); {
	case pair.Template == p.template || (sameTag && policy != api.RenameKeys):
		// The source tag was renamed, or the user chose to keep the key.
	case policy == api.KeepKeys || (policy == "" && pair.Orphaned):
		// An orphan may return long after the choice was made and removed again.
		p.keptKeys.add(line)
	case p.trigger != api.Reviewed:
		w.Template = pair.Template
	case policy == api.RenameKeys:
		w.Rename = true
	case policy == api.CreateKeys:
		w.Paired, w.Abandons = nil, have.Key
	default:
		p.changedKeys.add(line)
	}
}

// findCandidates tries the key of each unpaired tag, then its additional matches in order. A pair that is to have a new key tries only that.
func (p *part) findCandidates(ctx context.Context) error {
	for round := 0; ; round++ {
		searching := map[string][]int{}
		for i := range p.input.Wanted {
			w := &p.input.Wanted[i]
			rekeyed := w.Rename || w.Abandons != ""
			if round < len(p.matches[i]) && w.Candidates == nil && ((rekeyed && p.byKey(i, round)) || (!rekeyed && w.Paired == nil)) {
				property := p.matches[i][round].Property
				searching[property] = append(searching[property], i)
			}
		}
		if len(searching) == 0 {
			return nil
		}
		for property, indexes := range searching {
			values := make([]string, len(indexes))
			for j, i := range indexes {
				values[j] = p.matches[i][round].Value
			}
			found, err := p.Destination.Match(ctx, property, values, p.properties(true))
			if err != nil {
				return p.destinationFailed(ctx, err)
			}
			for j, i := range indexes {
				w := &p.input.Wanted[i]
				if w.Candidates, w.MatchedOn = found[values[j]], property; !p.byKey(i, round) {
					w.MatchedOn += additional
				}
			}
		}
	}
}

// byKey reports whether one of a tag's matches is its key.
func (p *part) byKey(tag, round int) bool {
	return p.matches[tag][round] == mapping.Match{Property: p.Rules.Key.Name, Value: p.input.Wanted[tag].Key}
}

// findClaims finds who else has a hold on the destination tags: by their marks, or by pairs in this store.
func (p *part) findClaims(ctx context.Context) error {
	var candidates []string
	var kept, sought []series.TagID
	for i := range p.input.Wanted {
		w := &p.input.Wanted[i]
		if w.Paired != nil && w.Paired.Mark != w.SourceID {
			kept = append(kept, series.TagID(w.Paired.Mark))
		}
		for _, c := range w.Candidates {
			candidates, sought = append(candidates, c.ID), append(sought, series.TagID(c.Mark))
		}
	}
	pairs, err := p.Store.PairsTo(ctx, plan.Tag, p.Destination.Scope(), candidates)
	if err != nil {
		return fmt.Errorf("load the pairs: %w", err)
	}
	p.input.Claims = make(map[string]plan.Claim, len(pairs))
	for _, pair := range pairs {
		claim := plan.Claim{SourceID: pair.SourceID, SourceName: pair.SourceName}
		if pair.OwnerID != p.OwnerID {
			claim.FedBy = pair.FedBy
		}
		p.input.Claims[pair.DestinationID], sought = claim, append(sought, series.TagID(pair.SourceID))
	}
	if p.input.Gone, err = p.gone(ctx, slices.Concat(kept, sought)); err != nil {
		return p.sourceFailed(ctx, err)
	}
	// Taking another archive's marks is never left to the schedule.
	if p.trigger == api.Reviewed {
		kept = append(kept, sought...)
	}
	for _, id := range kept {
		if p.replaced(id) {
			p.input.Gone[string(id)] = true
		}
	}
	if p.Pattern.TestTagCount != nil {
		p.spare(pairs)
	}
	return nil
}

// spare keeps a trial from adopting the destination tag of one of the pattern's pairs, as that pair would have to be orphaned.
func (p *part) spare(claiming []store.Pair) {
	replaceable := map[string]bool{}
	for _, pair := range claiming {
		replaceable[pair.DestinationID] = pair.OwnerID == p.OwnerID && !pair.Orphaned && p.input.Gone[pair.SourceID]
	}
	for i := range p.input.Wanted {
		if w := &p.input.Wanted[i]; len(w.Candidates) == 1 && replaceable[w.Candidates[0].ID] {
			w.Fault = fmt.Sprintf("%q is paired with a source tag that is gone, and a trial orphans nothing; remove test_tag_count to replace that pair", w.Candidates[0].Key)
		}
	}
}

// vet lets the destination judge what only it can.
func (p *part) vet(ctx context.Context) error {
	vetter, ok := p.Destination.(connector.Vetter)
	if !ok {
		return nil
	}
	var subjects []connector.Subject
	var judged []*plan.Wanted
	for i := range p.input.Wanted {
		w := &p.input.Wanted[i]
		subject := connector.Subject{Object: &w.Object, Existing: w.Paired, Paired: w.Paired != nil}
		if w.Paired == nil && len(w.Candidates) == 1 {
			subject.Existing = &w.Candidates[0]
		}
		if w.Fault == "" && (w.Paired != nil || len(w.Candidates) <= 1) {
			subjects, judged = append(subjects, subject), append(judged, w)
		}
	}
	verdicts, err := vetter.Vet(ctx, subjects)
	for i, verdict := range verdicts {
		if judged[i].Fault, judged[i].Unwritable = verdict.Fault, verdict.Unwritable; verdict.Warning != "" {
			p.vetted.add(judged[i].Name + ": " + verdict.Warning)
		}
	}
	return p.destinationFailed(ctx, err)
}

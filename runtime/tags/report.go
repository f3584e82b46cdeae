package tags

import (
	"fmt"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// remarks is what a preview has to say about single tags.
type remarks struct {
	cut, vetted, keptKeys, changedKeys, conflicts, missing notes
}

func (r *remarks) all() []*notes {
	return []*notes{&r.cut, &r.vetted, &r.keptKeys, &r.changedKeys, &r.conflicts, &r.missing}
}

// report adds up the parts of a preview, in order.
type report struct {
	survey  *survey
	preview api.Preview
	batches []plan.Batch
	remarks
	// adopted holds the source name for each destination id that an earlier part adopts.
	adopted map[string]string
}

func newReport(s *survey) *report {
	r := &report{survey: s, preview: api.NewPreview(), adopted: map[string]string{}}
	r.preview.QueryCounts = s.countByQuery(s.Pattern.Queries)
	return r
}

func (r *report) add(p *part) {
	if r.dropSecondAdoptions(p); len(p.result.Changes) > 0 {
		r.batches = append(r.batches, p.batch)
	}
	r.preview.Add(p.result, r.survey.Pattern.NameLimit())
	if left := Untouched(p.result); len(left) > 0 {
		r.preview.Untouched = append(r.preview.Untouched, plan.PackFindings(left))
	}
	for _, f := range p.result.Findings {
		switch f.Status {
		case plan.Conflict:
			p.conflicts.add(f.Name + ": " + f.Reason)
		case plan.Missing:
			p.missing.add(f.Name)
		}
	}
	for i, more := range p.all() {
		r.all()[i].merge(*more)
	}
}

// Untouched returns the tags that are not Found, and that no change puts right.
func Untouched(result plan.Result) (left []plan.Finding) {
	written := map[string]bool{}
	for i := range result.Changes {
		if c := &result.Changes[i]; c.Action == plan.Create || len(c.Edits) > 0 {
			written[c.Name] = true
		}
	}
	for _, f := range result.Findings {
		if f.Status != plan.Found && !written[f.Name] {
			left = append(left, f)
		}
	}
	return left
}

// dropSecondAdoptions catches two tags of different parts that found one destination tag by different properties.
func (r *report) dropSecondAdoptions(p *part) {
	if mapped := r.survey.Pattern.Mapping; mapped == nil || len(mapped.AdditionalMatches) == 0 {
		return
	}
	before := len(p.result.Changes)
	p.result.Changes = slices.DeleteFunc(p.result.Changes, func(c plan.Change) bool {
		if c.Action != plan.Adopt {
			return false
		}
		rival, taken := r.adopted[c.DestinationID]
		if !taken {
			r.adopted[c.DestinationID] = c.Name
			return false
		}
		at := slices.IndexFunc(p.result.Findings, func(f plan.Finding) bool { return f.Name == c.Name })
		p.result.Findings[at].Status = plan.Conflict
		p.result.Findings[at].Reason = fmt.Sprintf("%q matches the same destination tag, %q; narrow additional_matches", rival, c.Key)
		return true
	})
	if len(p.result.Changes) < before {
		p.batch = plan.Pack(p.result.Changes)
	}
}

func (r *report) finish() (api.Preview, []plan.Batch, error) {
	s, key := r.survey, api.Path{"mapping", "key"}
	if r.changedKeys.count > 0 {
		var problems api.Problems
		choices := `"keep" (existing pairs stay as they are)`
		if s.Rules.Renames {
			choices += `, "rename" (their tags get the new keys, and keep their history)`
		}
		r.changedKeys.warn(&problems, key, "The key's template has changed. Set on_key_change to "+choices+` or "create" (a second set of tags is made). Pairs that it affects`)
		return api.Preview{}, nil, problems.Err()
	}
	warnings, at := s.warnings, api.Path{"destination"}
	r.cut.warn(&warnings, at, "Tags with text that is cut to fit "+s.Rules.Destination)
	r.vetted.warn(&warnings, at, "Tags that need a look at the destination")
	r.keptKeys.warn(&warnings, key, "Pairs that keep the key they were made with")
	r.conflicts.warn(&warnings, at, "Tags in conflict, whose definitions are not written")
	if s.trigger == api.Reviewed && !s.anonymous() && !s.Pattern.Allowed(s.trigger).Create {
		r.missing.warn(&warnings, api.Path{"create_missing"}, `Missing tags, which are not created until create_missing = "manual"`)
	}
	r.preview.Warnings = warnings
	// Tags that could be rivals come last, whatever their names.
	for _, names := range [][]string{r.preview.Names.Found, r.preview.Names.Missing, r.preview.Names.OutOfSync} {
		slices.Sort(names)
	}
	return r.preview, r.batches, nil
}

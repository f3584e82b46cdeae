package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestEachLimitHoldsExactly(t *testing.T) {
	repeated := func(text string, n int) []string { return slices.Repeat([]string{text}, n) }
	for _, test := range []struct {
		at   string
		most int
		fill func(s *Pattern, n int)
	}{
		{"tags", MaxNames, func(s *Pattern, n int) { s.Tags = repeated("A", n) }},
		{"exclude", mostMasks, func(s *Pattern, n int) { s.Exclude = repeated("A*", n) }},
		{"keep_in_sync_off", mostMaskBytes / 1024, func(s *Pattern, n int) { s.KeepInSyncOff = repeated(strings.Repeat("A", 1023)+"*", n) }},
		{"queries", mostMasks, func(s *Pattern, n int) {
			for i := range n {
				s.Queries = append(s.Queries, Query{Name: fmt.Sprint(i), NameMask: new("A")})
			}
		}},
		{"mapping.key", 8192, func(s *Pattern, n int) { s.Mapping = &mapping.Spec{Key: new(strings.Repeat("a", n))} }},
		{"mapping", 1000, func(s *Pattern, n int) {
			s.Mapping = &mapping.Spec{AdditionalMatches: map[string][]string{"name": repeated("a", n)}}
		}},
	} {
		t.Run(test.at, func(t *testing.T) {
			problems := func(n int) Problems {
				s := Pattern{Name: "a", Source: "a", Destination: "b", Tags: []string{"A"}}
				test.fill(&s, n)
				return s.Validate()
			}
			if p := problems(test.most); p != nil {
				t.Errorf("at the limit: %v", p.Err())
			}
			if p := problems(test.most + 1); len(p) != 1 || p[0].Path.String() != test.at || !strings.Contains(p[0].Message, "at most") {
				t.Errorf("past it: %v", p.Err())
			}
		})
	}
}

func TestARefusalStaysReadable(t *testing.T) {
	s := Pattern{Name: strings.Repeat("é", 100_000), Source: "a", Destination: "b", Tags: make([]string, 1099)}
	p := AsError(s.Validate().Err()).Problems
	if first, last := p[0].Message, p[len(p)-1].Message; len(p) != mostProblems+1 || len(first) > longestProblem ||
		!strings.Contains(first, "is not a valid name") || !strings.Contains(last, "1,000 more") {
		t.Errorf("%d problems, from %.2000q to %q", len(p), first, last)
	}
}

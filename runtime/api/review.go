package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Count writes a number with its noun.
func Count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

// Sentence says how the tags stand.
func (c Counts) Sentence() string { return c.SentenceOf("tag") }

// SentenceOf says how the things that are counted stand.
func (c Counts) SentenceOf(noun string) string {
	return fmt.Sprintf("%s: %s Found, %s Missing, %s Out of Sync, %s in conflict.",
		Count(c.Total, noun), comma(c.Found), comma(c.Missing), comma(c.OutOfSync), comma(c.Conflicts))
}

func comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Sentence says what is to be done.
func (c Changes) Sentence() string { return c.sentence(0) }

// Noun is what the preview counts.
func (p *Preview) Noun() string {
	if p.Assets != nil {
		return KindAssetSync.Noun()
	}
	return KindPattern.Noun()
}

// Noun is what a resource of the kind counts.
func (k Kind) Noun() string {
	if k == KindAssetSync {
		return "object"
	}
	return "tag"
}

func (c Changes) sentence(deletions int) string {
	var parts []string
	for _, part := range []struct {
		count int
		verb  string
	}{{c.CreateCount, "create"}, {c.UpdateCount, "update"}, {c.AdoptCount, "adopt"}, {c.OrphanCount, "orphan"}, {deletions, "delete"}} {
		if part.count > 0 {
			parts = append(parts, comma(part.count)+" to "+part.verb)
		}
	}
	if parts == nil {
		return "Nothing to do."
	}
	return strings.Join(parts, ", ") + "."
}

// ListCommand is the command that prints all that a digest stands for.
func ListCommand(digest string) string { return "tagsync preview --digest " + digest + " --csv" }

// Explain adds what a reviewer reads to a pattern's preview, and cuts its lists to a size that Terraform's state can bear.
func (p *Preview) Explain(policies Policies) {
	c, d := &p.Changes, p.Deletions()
	c.Summary = c.sentence(d.DeleteCount) + " " + p.Counts.SentenceOf(p.Noun())
	if p.Counts.Missing > 0 && !policies.Allowed(Reviewed).Create {
		c.Summary += ` To create the Missing, set create_missing = "manual".`
	}
	c.Conflicts = maps.Clone(p.Names.Conflicts)
	c.fit(bytesPerName * max(policies.NameLimit(), Policies{}.NameLimit()))
	all := c.CreateCount + c.UpdateCount + c.AdoptCount + c.OrphanCount + d.DeleteCount + p.Counts.Conflicts
	if hidden := all - len(c.Create) - len(c.Update) - len(c.Adopt) - len(c.Orphan) - len(d.Delete) - len(c.Conflicts); hidden > 0 && c.Digest != "" {
		c.More = fmt.Sprintf("%s more not listed here. To see all: %s", comma(hidden), ListCommand(c.Digest))
	}
}

const (
	// bytesPerName is how much state each unit of preview_limit allows all lists together, which keeps the default under 1 MB.
	bytesPerName = 800
	// stateIndent is how deep the lists lie in Terraform's state file.
	stateIndent = "                "
)

// fit shares out a number of bytes, so that long old and new texts cannot crowd out the tags to create.
func (c *Changes) fit(budget int) {
	lists := []measured{measure(c.Create), measure(c.Update), measure(c.Adopt), measure(c.Orphan), measure(c.Conflicts)}
	slices.SortStableFunc(lists, func(a, b measured) int { return a.total - b.total })
	for i, list := range lists {
		share := budget / (len(lists) - i)
		for n, name := range list.names {
			if share -= list.sizes[n]; share < 0 {
				list.drop(name)
			} else {
				budget -= list.sizes[n]
			}
		}
	}
}

// measured is a list with the bytes that each of its entries takes in state.
type measured struct {
	names []string
	sizes []int
	total int
	drop  func(name string)
}

func measure[V any](list map[string]V) measured {
	m := measured{names: slices.Sorted(maps.Keys(list)), drop: func(name string) { delete(list, name) }}
	for _, name := range m.names {
		key, _ := json.Marshal(name) // plain data always encodes
		value, _ := json.MarshalIndent(list[name], stateIndent, "  ")
		size := len(stateIndent) + len(key) + len(": ,\n") + len(value)
		m.sizes, m.total = append(m.sizes, size), m.total+size
	}
	return m
}

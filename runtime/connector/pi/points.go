package pi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	pointsPerPage = 1000
	// maxListBytes is the room for repeated parameters in a URL that must stay under 8 KB.
	maxListBytes = 7000
)

type point struct {
	WebID            string
	ID               int32
	Name             string
	Descriptor       string
	PointClass       string
	PointType        series.Type
	DigitalSetName   string
	EngineeringUnits string
	Zero, Span       float64
	Step, Future     bool
	DisplayDigits    int8
}

// pointFields selects what point holds, below prefix.
func pointFields(prefix string) string {
	fields := []string{"Id", "Name", "Descriptor", "PointClass", "PointType", "DigitalSetName", "EngineeringUnits", "Zero", "Span", "Step", "Future", "DisplayDigits"}
	return prefix + strings.Join(fields, ";"+prefix)
}

// selecting returns the parameter that keeps these fields, and the one that reports a late failure.
func selecting(fields ...string) string {
	return "selectedFields=" + url.QueryEscape(strings.Join(fields, ";")+";WebException")
}

func (p *point) tag(archive series.Archive) (series.Tag, error) {
	if p.ID == 0 {
		p.ID, _ = pointNumber(p.WebID)
	}
	if p.ID == 0 || p.Name == "" || p.PointType == "" {
		return series.Tag{}, fmt.Errorf("%w: a point lacks its id, name or type", errMalformed)
	}
	return series.Tag{
		ID: series.NewTagID(archive.GUID, p.ID), Name: p.Name, Server: archive.Name,
		Description: p.Descriptor, Unit: p.EngineeringUnits, Class: p.PointClass, Type: p.PointType,
		Zero: p.Zero, Span: p.Span, Step: p.Step, Future: p.Future, DisplayDigits: p.DisplayDigits, DigitalSet: p.DigitalSetName,
	}, nil
}

// Search implements connector.Catalog.
func (s *Source) Search(ctx context.Context, archive series.Archive, search connector.Search) ([]series.Tag, error) {
	tags, err := s.named(ctx, archive, search.Name)
	if err != nil || (search.PointSource == nil && search.InstrumentTag == nil) {
		return tags, err
	}
	ids := make([]series.TagID, len(tags))
	for i, tag := range tags {
		ids[i] = tag.ID
	}
	values, err := s.Attributes(ctx, ids, []string{"pointsource", "instrumenttag"})
	if err != nil {
		return nil, err
	}
	fits := func(mask *series.Mask, text string) bool { return mask == nil || mask.Match(text) }
	return slices.DeleteFunc(tags, func(tag series.Tag) bool {
		v := values[tag.ID]
		return v == nil || !fits(search.PointSource, v[0]) || !fits(search.InstrumentTag, v[1])
	}), nil
}

// ByWebID implements connector.Catalog.
func (s *Source) ByWebID(ctx context.Context, archive series.Archive, webIDs []string) (map[string]series.Tag, error) {
	found := map[string]series.Tag{}
	for _, webID := range webIDs {
		if !strings.HasPrefix(pointKey(webID), encodeGUID(archive.GUID)) {
			continue
		}
		tags, err := s.lookUp(ctx, archive, []reference{{"webId", webID}})
		if err != nil {
			return nil, err
		}
		for _, tag := range tags {
			found[webID] = tag
		}
	}
	return found, nil
}

// named lists by name filter, which every version of the API has.
func (s *Source) named(ctx context.Context, archive series.Archive, mask series.Mask) ([]series.Tag, error) {
	for size := pointsPerPage; ; size /= 2 {
		tags, err := s.search(ctx, archive, mask, size)
		// Sites lower the cap on items, and it shows only as a 400.
		if transport.StatusOf(err) != http.StatusBadRequest || size < 10 {
			return tags, err
		}
	}
}

// search reads pages in ever wider waves, since no reply tells how many there are.
func (s *Source) search(ctx context.Context, archive series.Archive, mask series.Mask, size int) ([]series.Tag, error) {
	route := fmt.Sprintf("dataservers/%s/points?nameFilter=%s&maxCount=%d&%s",
		serverWebID(archive.GUID), url.QueryEscape(mask.Wide()), size, selecting(pointFields("Items.")))
	var tags []series.Tag
	seen := map[series.TagID]bool{}
	for next, width := 0, 1; ; width = min(2*width, s.http.Limiter().Concurrency()) {
		starts := make([]int, width)
		for i := range starts {
			starts[i], next = next, next+size
		}
		points, err := connector.InChunks(ctx, starts, 1, width, func(ctx context.Context, start []int) ([]point, error) {
			return getList[point](ctx, s, fmt.Sprintf("%s&startIndex=%d", route, start[0]))
		})
		if err != nil {
			return nil, err
		}
		before := len(seen)
		for i := range points {
			tag, err := points[i].tag(archive)
			if err != nil {
				return nil, err
			}
			// Pages shift as points come and go, so one can repeat.
			if !seen[tag.ID] && mask.Match(tag.Name) {
				tags = append(tags, tag)
			}
			seen[tag.ID] = true
		}
		if len(points) < width*size {
			return tags, nil
		}
		if len(seen) == before {
			return nil, fmt.Errorf("%w: every page of points is the same", errMalformed)
		}
	}
}

// reference is a path or a WebID.
type reference struct{ parameter, value string }

func (r reference) query() string { return r.parameter + "=" + url.QueryEscape(r.value) }

func (r reference) route() string {
	if r.parameter == "path" {
		return "points?" + r.query() + "&" + selecting(pointFields(""))
	}
	return "points/" + r.value + "?" + selecting(pointFields(""))
}

// ByName implements connector.Catalog.
func (s *Source) ByName(ctx context.Context, archive series.Archive, names []string) ([]series.Tag, error) {
	var references []reference
	for _, name := range names {
		if legalName(name) {
			references = append(references, reference{"path", `\\` + archive.Name + `\` + name})
		}
	}
	return s.lookUp(ctx, archive, references)
}

// legalName is false for text that no tag can be named. In a path it would be
// refused, which fails the whole look-up, or be read as syntax and find another object.
func legalName(name string) bool {
	return name != "" && !strings.ContainsAny(name, "*?;{}[]|\\`'\"") && !strings.ContainsFunc(name, unicode.IsControl)
}

// ByID implements connector.Catalog.
func (s *Source) ByID(ctx context.Context, archive series.Archive, ids []series.TagID) ([]series.Tag, error) {
	references := make([]reference, len(ids))
	for i, id := range ids {
		references[i] = reference{"webId", pointWebID(id)}
	}
	return s.lookUp(ctx, archive, references)
}

func (s *Source) lookUp(ctx context.Context, archive series.Archive, references []reference) ([]series.Tag, error) {
	points, err := connector.InChunks(ctx, s.groupForURLs(references), 1, s.http.Limiter().Concurrency(),
		func(ctx context.Context, group [][]reference) ([]*point, error) { return s.lookUpGroup(ctx, group[0]) })
	if err != nil {
		return nil, err
	}
	// points/multiple does not say why an item failed, and only a 404 means absence.
	var doubtful []string
	for i, p := range points {
		if p == nil {
			doubtful = append(doubtful, references[i].route())
		}
	}
	confirmed, err := getEach[point](ctx, s, doubtful, transport.Foreground)
	if err != nil {
		return nil, err
	}
	var tags []series.Tag
	for _, p := range slices.Concat(points, confirmed) {
		if p != nil {
			tag, err := p.tag(archive)
			if err != nil {
				return nil, err
			}
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

func (s *Source) groupForURLs(references []reference) (groups [][]reference) {
	start, size := 0, 0
	for i, r := range references {
		n := len(r.query()) + 1
		if size += n; size > maxListBytes-len(s.root) && i > start {
			groups, start, size = append(groups, references[start:i]), i, n
		}
	}
	if start < len(references) {
		groups = append(groups, references[start:])
	}
	return groups
}

// lookUpGroup returns a point for each reference, or nil where it found none.
func (s *Source) lookUpGroup(ctx context.Context, references []reference) ([]*point, error) {
	route := []string{"points/multiple?" + selecting("Items.Identifier", pointFields("Items.Object."))}
	for _, r := range references {
		route = append(route, r.query())
	}
	items, err := getList[struct {
		Identifier string
		Object     *point
	}](ctx, s, strings.Join(route, "&"))
	if tooLarge(err) && len(references) > 1 {
		return connector.InHalves(references, func(half []reference) ([]*point, error) { return s.lookUpGroup(ctx, half) })
	}
	// A path that is too long for a URL counts as not found here, and so is asked for in a batch.
	if err != nil && !tooLarge(err) {
		return nil, err
	}
	found := make(map[string]*point, len(items))
	for _, item := range items {
		found[item.Identifier] = cmp.Or(found[item.Identifier], item.Object)
	}
	points := make([]*point, len(references))
	for i, r := range references {
		points[i] = found[r.value]
	}
	return points, nil
}

// tooLarge reports whether a request may have failed for its length, or for asking too much.
func tooLarge(err error) bool {
	status := transport.StatusOf(err)
	return status == http.StatusBadRequest || status == http.StatusRequestURITooLong || status == http.StatusRequestHeaderFieldsTooLarge
}

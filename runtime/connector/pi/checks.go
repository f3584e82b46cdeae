package pi

import (
	"context"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// mostSkew is what Kerberos allows, and half of how far ahead PI takes a value.
const mostSkew = 5 * time.Minute

var (
	_ connector.Examiner = (*Destination)(nil)

	errNoPoints = connector.Skip("No point was listed to try it on.")
)

// exam is what one run of the checks has learned. Where it can, it asks the server
// itself, since the Source's own reads work round what they have met before.
type exam struct {
	*Source
	facts   api.ServerFacts
	wait    time.Duration
	archive series.Archive
	// listed is the first page of points, and pageSize what it could hold.
	listed   []series.Tag
	pageSize int
	// sampled holds some of those that have events, the most recently changed first.
	sampled []witness
	// database is the first in AF that has an element, and afAttributes holds some of its attributes.
	database     *series.Asset
	afAttributes []entry
}

// Limiter implements connector.Examiner.
func (d *Destination) Limiter() *transport.Limiter { return d.source.http.Limiter() }

// Checks implements connector.Examiner, for a source as for a destination.
func (d *Destination) Checks(facts api.ServerFacts, patience time.Duration) []connector.Check {
	e := &exam{Source: d.source, facts: facts, wait: patience, archive: series.Archive{GUID: facts.ArchiveGUID, Name: d.source.archive}}
	const (
		reportIt = connector.ReportIt
		proxy    = "Check that no proxy changes the requests or replies. If none does: " + reportIt
		polling  = "Check that a proxy passes WebSockets on at once, or set live_feed = false on the tasks."
	)
	return []connector.Check{
		{Name: "version", Run: e.version, Means: "tagsync is written for PI Web API 2018 SP1 and later.", Next: "Upgrade PI Web API."},
		{Name: "clock", Run: e.clock, Means: "tagsync goes by PI's clock, but Kerberos fails, and another PI can refuse the newest values.", Next: "Set both machines by one time server."},
		{Name: "points", Run: e.points, Means: "Patterns find no tags.", Next: "Give the account read access to PIPOINT, and in the points' ptsecurity."},
		{Name: "paging", Run: e.paging, Means: "Queries would miss tags without a word.", Next: "If points were being added or deleted, run the doctor again. Otherwise name the tags one by one. " + reportIt},
		{Name: "look-up", Run: e.lookUp, Means: "Tags would be taken for missing, or their values not be read.", Next: proxy},
		{Name: "case", Run: e.ignoresCase, Means: "A name in tags is found only if it is spelled as in PI.", Next: "Spell the names as PI does. " + reportIt},
		{Name: "batch", Run: e.batches, Means: "Patterns fail, since attributes and absent tags are asked for in batches.", Next: "Allow POST to /batch, in PI Web API and in any proxy. The batches of a source only read."},
		{Name: "absence", Run: e.absence, Means: "A pattern fails on a tag that is deleted or yet to be made.", Next: proxy},
		{Name: "masks", Run: e.masks, Means: "Queries by name_mask would miss tags.", Next: "Name the tags one by one. " + reportIt},
		{Name: "attributes", Run: e.attributes, Means: "tagsync cannot tell which points compress, or a new point from an old one with its id.", Next: reportIt},
		{Name: "search", Run: e.search, Means: "Queries by point_source, and the test for compression, would give wrong answers.", Next: "Select by name_mask alone. " + reportIt},
		{Name: "digital sets", Run: e.digitalSets, Means: "Digital tags and system states cannot be copied to or from this archive.", Next: "Give the account read access to PIDS."},
		{Name: "values", Run: e.values, Means: "Those tags cannot be copied.", Next: "Give the account read access in the points' datasecurity."},
		{Name: "history", Run: e.history, Means: "Values would be missed where one read ends and the next starts.", Next: "If the point's values were being edited, run the doctor again. Otherwise: " + reportIt},
		{Name: "cut reads", Run: e.cutReads, Means: "History cannot be paged.", Next: reportIt},
		{Name: "stream sets", Run: e.streamSets, Means: "A read of many tags would miss values.", Next: reportIt},
		{Name: "newest", Run: e.newest, Means: "New values of quiet tags would go unnoticed.", Next: "In a collective, check that PI Web API stays with one member. If it does: " + reportIt},
		{Name: "deleted points", Run: e.deletedPoints, Means: "A deleted tag would pass for a quiet one, or hold up the others.", Next: reportIt},
		{Name: "item limit", Run: e.itemLimit, Means: "Copying history takes very many requests.", Next: "Raise MaxReturnedItemsPerCall, whose default is 150000."},
		{Name: "url length", Run: e.urlLength, Means: "Reads of many tags are refused and sent again in halves, and channels do not open.", Next: "Allow 16 KB for a request's URL and headers, in http.sys and in any proxy."},
		{Name: "channels", Run: e.channels, Means: "New values arrive only when a task polls, or channels are opened again and again.", Next: polling},
		{Name: "live values", Run: e.liveValues, Means: "New values arrive only when a task polls.", Next: polling},
		{Name: "assets", Run: e.assets, Means: "Asset syncs, and queries and views by asset, fail. Other patterns are not affected.", Next: "Give the account read access to the AF server. If it has that: " + reportIt},
		{Name: "attribute points", Run: e.attributePoints, Means: "Where the server does not tell an attribute's point, views and queries by asset would take the wrong tag.", Next: "If the point has just been renamed, run the doctor again later. Otherwise: " + reportIt},
		{Name: "attribute values", Run: e.attributeValues, Means: "Views publish no static values, and asset syncs copy none.", Next: "Give the account the right to read the elements' data. If it has that: " + reportIt},
		{Name: "open frames", Run: e.openFrames, Means: "Event views would take an open frame for one that has ended, or fail.", Next: reportIt},
		{Name: "frame elements", Run: e.frameElements, Means: "Event views would miss frames, or give them another element's values.", Next: reportIt},
	}
}

func (e *exam) version(context.Context) (string, error) {
	version := connector.PublicVersion(e.facts.ServerVersion)
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return "", connector.Skip("The server does not tell this account its version.")
	}
	seen := "PI Web API is " + version
	if archive := connector.PublicVersion(e.facts.ArchiveVersion); archive != "" {
		seen += ", and the Data Archive " + archive
	}
	if major < 1 || (major == 1 && minor < release2018) {
		return "", connector.Unmet("%s.", seen)
	}
	return seen + ".", nil
}

func (e *exam) clock(ctx context.Context) (string, error) {
	before := series.Now()
	archive, err := e.Connect(ctx)
	if err != nil {
		return "", err
	}
	e.archive = archive
	skew := max(before.Sub(archive.Now), archive.Now.Sub(series.Now()), 0).Round(time.Second)
	if skew > mostSkew {
		return "", connector.Unmet("The server's clock is %v from the runtime's.", skew)
	}
	return fmt.Sprintf("The server's clock is %v from the runtime's.", skew), nil
}

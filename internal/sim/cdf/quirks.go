package cdf

import (
	"fmt"
	"slices"
	"strings"
)

// Quirk is a behaviour that the real service may have, though the simulator's
// default is likelier. A client must work with and without it.
type Quirk struct {
	Name, Description string
}

const (
	bareNodesListed        = "bare-nodes-listed"
	bodyCap                = "body-cap"
	delayedDelete          = "delayed-delete"
	deletedSeriesLingers   = "deleted-series-lingers"
	emptyTextDropped       = "empty-text-dropped"
	eventCreatesPartial    = "event-creates-partial"
	eventDuplicateGives400 = "event-duplicate-gives-400"
	externalIDsIgnoreCase  = "external-ids-ignore-case"
	firstDuplicateWins     = "first-duplicate-wins"
	limitCutSilently       = "limit-cut-silently"
	listLags               = "list-lags"
	metadataKeysLowercased = "metadata-keys-lowercased"
	missingListsOne        = "missing-lists-one"
	nameFilterIgnoresCase  = "name-filter-ignores-case"
	noGzip                 = "no-gzip"
	openNumberRange        = "open-number-range"
	patchNeedsType         = "patch-needs-type"
	skippedNodesListed     = "skipped-nodes-listed"
	unknownNodesRefused    = "unknown-nodes-refused"
)

// Quirks lists the known quirks by name.
func Quirks() []Quirk {
	return []Quirk{
		{bareNodesListed, "A node with no data in the view that is asked for is retrieved without properties, not left out."},
		{bodyCap, "A request body of more than 1 MiB, once decompressed, gets 413."},
		{delayedDelete, "A datapoint delete takes effect after the lag (2 s), and then also removes what was written meanwhile."},
		{deletedSeriesLingers, "A deleted node's time series stays for the lag (2 s), and then takes with it what was written to a new node of that name."},
		{emptyTextDropped, "An empty name, description, unit or metadata value reads back as absent."},
		{eventCreatesPartial, "A request that is refused for duplicated events still creates the others."},
		{eventDuplicateGives400, "An event's external id that is taken gives 400 instead of 409."},
		{externalIDsIgnoreCase, "External ids that differ only in case name the same object."},
		{firstDuplicateWins, "Of equal timestamps within one request the first is kept, not the last."},
		{limitCutSilently, "Limits that sum to more than 100,000 datapoints are cut, with cursors, rather than refused."},
		{listLags, "Lists miss a new time series, node or event, and show an updated event as it was, until the lag (2 s) has passed."},
		{metadataKeysLowercased, "Metadata keys are stored in lower case."},
		{missingListsOne, "The missing and duplicated lists of an error name only the first offender."},
		{nameFilterIgnoresCase, "The filters in and equals ignore case."},
		{noGzip, "A gzip request body gets 415, and replies are never compressed."},
		{openNumberRange, "The numbers 1e100 and -1e100 themselves are out of range."},
		{patchNeedsType, "Each write to a node must repeat its required type."},
		{skippedNodesListed, "A node that is skipped for its version is in the reply, as not modified."},
		{unknownNodesRefused, "Retrieving a node or space that does not exist gives 400, rather than leaving it out."},
	}
}

type quirkSet map[string]bool

func parseQuirks(names []string) (quirkSet, error) {
	var known []string
	for _, quirk := range Quirks() {
		known = append(known, quirk.Name)
	}
	set := quirkSet{}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown CDF quirk %q: choose from %s", name, strings.Join(known, ", "))
		}
		set[name] = true
	}
	return set, nil
}

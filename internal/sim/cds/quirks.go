package cds

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Quirk is a behaviour that the real service may have, though the simulator's
// default is likelier. A client must work with and without it.
type Quirk struct {
	Name, Description string
}

const (
	absentIndexGives400    = "absent-index-gives-400"
	bareErrors             = "bare-errors"
	bulkCap                = "bulk-cap"
	enumsAsNames           = "enums-as-names"
	metadataKeysIgnoreCase = "metadata-keys-ignore-case"
	nullableZeroDropped    = "nullable-zero-dropped"
	plainReplies           = "plain-replies"
	putKeepsOmitted        = "put-keeps-omitted"
	sameGives302           = "same-gives-302"
	searchLags             = "search-lags"
	shortPages             = "short-pages"
	strictInput            = "strict-input"
	typesNeverSame         = "types-never-same"
	unitsByName            = "units-by-name"
)

var quirkEffects = map[string]string{
	absentIndexGives400:    "Replacing or deleting an event that is absent gives 400 instead of 404.",
	bareErrors:             "Error replies have no body, and child errors no text.",
	bulkCap:                "A bulk look-up of more than 100 streams gets 400.",
	enumsAsNames:           "Type codes and modes are answered as names instead of numbers.",
	metadataKeysIgnoreCase: "Metadata keys that differ only in case are one key, stored in lower case.",
	nullableZeroDropped:    "A non-verbose read also leaves out a 0 or false in a nullable property.",
	plainReplies:           "Replies are never compressed.",
	putKeepsOmitted:        "Updating a stream keeps the fields that are left out, instead of clearing them.",
	sameGives302:           "Get-or-create answers 302 instead of 200 when the same type or stream exists.",
	searchLags:             "Lists and searches miss a new stream until the lag (2 s) has passed.",
	shortPages:             "A list holds at most 50 items and a page at most 500 events, whatever the count.",
	strictInput: `400 for an id in a path with \, %, ?, # or a last dot; a name over 250 characters; a description over 1,000; ` +
		"a string value over 4,000; NaN and infinity; and a unit on what is not a number.",
	typesNeverSame: "Get-or-create of a type that exists gets 409, even with the same definition.",
	unitsByName:    "A unit that is given by its abbreviation reads back as its name.",
}

// Quirks lists the known quirks by name.
func Quirks() (quirks []Quirk) {
	for _, name := range slices.Sorted(maps.Keys(quirkEffects)) {
		quirks = append(quirks, Quirk{name, quirkEffects[name]})
	}
	return quirks
}

type quirkSet map[string]bool

func quirksNamed(names []string) (quirkSet, error) {
	set := quirkSet{}
	for _, name := range names {
		if set[name] = true; quirkEffects[name] == "" {
			return nil, fmt.Errorf("unknown CDS quirk %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(quirkEffects)), ", "))
		}
	}
	return set, nil
}

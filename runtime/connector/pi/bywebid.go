package pi

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// ByWebID implements connector.Catalog. It takes the ids apart itself: the server would refuse
// a malformed one, answer for another archive, and may or may not fall back on a full id's path.
func (s *Source) ByWebID(ctx context.Context, archive series.Archive, webIDs []string) (map[string]series.Tag, error) {
	untried := make(map[string][]reference, len(webIDs))
	for _, webID := range webIDs {
		if references := referencesIn(webID, archive); references != nil {
			untried[webID] = references
		}
	}
	found := make(map[string]series.Tag, len(untried))
	for len(untried) > 0 {
		var asked []string
		var references []reference
		for webID, rest := range untried {
			asked, references = append(asked, webID), append(references, rest[0])
		}
		points, err := s.resolve(ctx, references)
		if err != nil {
			return nil, err
		}
		for i, webID := range asked {
			if points[i] != nil {
				if found[webID], err = points[i].tag(archive); err != nil {
					return nil, err
				}
			}
			if untried[webID] = untried[webID][1:]; points[i] != nil || len(untried[webID]) == 0 {
				delete(untried, webID)
			}
		}
	}
	return found, nil
}

// referencesIn returns the ways in which a WebID names a point of the archive: by its id, and then by its name.
func referencesIn(webID string, archive series.Archive) []reference {
	if path, ok := strings.CutPrefix(webID, pathPrefix); ok {
		if server, name := decodePath(path); strings.EqualFold(server, archive.Name) {
			return []reference{byPath(archive, name)}
		}
		return nil
	}
	// A version 1.0 id has the parts of a full one.
	if parts, ok := strings.CutPrefix(webID, "P0"); ok {
		webID = fullPrefix + parts
	}
	number, ok := pointNumber(webID)
	if !ok || !strings.HasPrefix(pointKey(webID), encodeGUID(archive.GUID)) {
		return nil
	}
	byID, path := reference{"webId", pointWebID(series.NewTagID(archive.GUID, number))}, webID[pointWebIDLength:]
	switch _, name := decodePath(path); {
	case strings.HasPrefix(webID, pointPrefix) && path == "":
		return []reference{byID}
	case strings.HasPrefix(webID, fullPrefix) && name != "":
		return []reference{byID, byPath(archive, name)}
	default:
		return nil
	}
}

// decodePath returns nothing unless the text encodes a server and a legal name.
func decodePath(text string) (server, name string) {
	path, err := webEncoding.DecodeString(text)
	server, name, _ = strings.Cut(string(path), `\`)
	if err != nil || !utf8.Valid(path) || !legalName(name) {
		return "", ""
	}
	return server, name
}

// byPath makes a path-only WebID, which unlike a path is documented to ignore case.
func byPath(archive series.Archive, name string) reference {
	return reference{"webId", pathPrefix + webEncoding.EncodeToString([]byte(series.Fold(archive.Name+`\`+name)))}
}

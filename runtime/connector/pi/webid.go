package pi

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/google/uuid"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// WebIDs are built from ids alone: they are short, and unlike full ones they
// never fall back on another point that has taken the name.
const (
	pointPrefix  = "I1DP"
	fullPrefix   = "F1DP"
	pathPrefix   = "P1DP"
	serverPrefix = "I1DS"

	guidLength       = 22
	pointWebIDLength = len(pointPrefix) + guidLength + 6
)

var webEncoding = base64.RawURLEncoding

func serverWebID(guid string) string { return serverPrefix + encodeGUID(guid) }

func pointWebID(id series.TagID) string {
	guid, point, _ := id.Parts()
	return string(appendPointNumber([]byte(pointPrefix+encodeGUID(guid)), point))
}

func appendPointNumber(b []byte, point int32) []byte {
	var number [4]byte
	binary.LittleEndian.PutUint32(number[:], uint32(point))
	return webEncoding.AppendEncode(b, number[:])
}

const webIDParameter = "&webId="

// withWebIDs adds the points to a route that has a query, and returns the pointKey of each.
func withWebIDs(route string, points []connector.Point) (whole string, keys []string) {
	const each = len(webIDParameter) + pointWebIDLength
	b := append(make([]byte, 0, len(route)+each*len(points)), route...)
	var archive, start string
	for _, p := range points {
		guid, point, _ := p.ID.Parts()
		if start == "" || guid != archive {
			archive, start = guid, webIDParameter+pointPrefix+encodeGUID(guid)
		}
		b = appendPointNumber(append(b, start...), point)
	}
	whole, keys = string(b), make([]string, len(points))
	for i := range keys {
		keys[i] = pointKey(whole[len(route)+i*each+len(webIDParameter):])
	}
	return whole, keys
}

// WebID implements connector.Source.
func (*Source) WebID(id series.TagID) string { return pointWebID(id) }

func encodeGUID(text string) string {
	guid, _ := uuid.Parse(text) // Connect has checked it
	guid = swapGroups(guid)
	return webEncoding.EncodeToString(guid[:])
}

// swapGroups converts to and from .NET's order, whose first three groups are little-endian.
func swapGroups(guid uuid.UUID) uuid.UUID {
	slices.Reverse(guid[0:4])
	slices.Reverse(guid[4:6])
	slices.Reverse(guid[6:8])
	return guid
}

// tagIDIn returns the id in a point's full or ID-only WebID, or nothing.
func tagIDIn(webID string) series.TagID {
	if number, ok := pointNumber(webID); ok {
		if raw, err := webEncoding.DecodeString(pointKey(webID)[:guidLength]); err == nil && len(raw) == len(uuid.Nil) {
			return series.NewTagID(swapGroups(uuid.UUID(raw)).String(), number)
		}
	}
	return ""
}

// pointKey returns the part that a point's full and ID-only WebIDs share, or nothing for any other form.
func pointKey[T string | []byte](webID T) T {
	if len(webID) < pointWebIDLength || (string(webID[:4]) != pointPrefix && string(webID[:4]) != fullPrefix) {
		return webID[:0]
	}
	return webID[len(pointPrefix):pointWebIDLength]
}

func pointNumber(webID string) (int32, bool) {
	key := pointKey(webID)
	if key == "" {
		return 0, false
	}
	raw, err := webEncoding.DecodeString(key[guidLength:])
	if err != nil || len(raw) < 4 {
		return 0, false
	}
	return int32(binary.LittleEndian.Uint32(raw)), true
}

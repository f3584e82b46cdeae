package pi

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// webIDTypes start with the letter that their ids start with.
var webIDTypes = []string{"Full", "IDOnly", "PathOnly", "LocalIDOnly", "DefaultIDOnly"}

const (
	guidLength   = 22
	numberLength = 6
)

// objectKind is what a WebID names.
type objectKind struct {
	marker string
	// localLength is the length of the part that tells the object apart within its server.
	localLength int
}

var (
	dataServerKind  = objectKind{"DS", 0}
	assetServerKind = objectKind{"RS", 0}
	pointKind       = objectKind{"DP", numberLength}
	stateSetKind    = objectKind{"MSD", numberLength}
	stateKind       = objectKind{"MVD", 2 * numberLength}
)

// webID is a WebID in parts. A form leaves some of them empty.
type webID struct {
	form   byte
	server string // encoded
	local  []int32
	path   string
}

// swapGroups converts to and from .NET's order, whose first three groups are little-endian.
func swapGroups(id uuid.UUID) uuid.UUID {
	slices.Reverse(id[0:4])
	slices.Reverse(id[4:6])
	slices.Reverse(id[6:8])
	return id
}

func encodeGUID(id uuid.UUID) string {
	id = swapGroups(id)
	return base64.RawURLEncoding.EncodeToString(id[:])
}

func (k objectKind) hasServer(form byte) bool {
	return form == 'F' || form == 'I' || (form != 'P' && k.localLength == 0)
}

func hasPath(form byte) bool { return form == 'F' || form == 'P' }

func (k objectKind) encode(form byte, server uuid.UUID, path string, local ...int32) string {
	b := append(append(make([]byte, 0, 96), form, '1'), k.marker...)
	if k.hasServer(form) {
		b = append(b, encodeGUID(server)...)
	}
	if form != 'P' {
		for _, n := range local {
			b = base64.RawURLEncoding.AppendEncode(b, binary.LittleEndian.AppendUint32(nil, uint32(n)))
		}
	}
	if hasPath(form) {
		b = base64.RawURLEncoding.AppendEncode(b, []byte(strings.ToUpper(strings.TrimPrefix(path, `\\`))))
	}
	return string(b)
}

func (k objectKind) decode(text string) (webID, error) {
	rest := text
	if old, ok := strings.CutPrefix(text, "P0"); ok && k == pointKind {
		// A point's version 1.0 id has the parts of a Full one.
		rest = "F1DP" + old
	}
	valid := len(rest) > 2 && strings.ContainsRune("FIPLD", rune(rest[0])) && strings.HasPrefix(rest[1:], "1"+k.marker)
	take := func(length int) []byte {
		length = min(length, len(rest))
		part, err := base64.RawURLEncoding.DecodeString(rest[:length])
		rest, valid = rest[length:], valid && err == nil && len(part) > 0
		return part
	}
	var id webID
	if valid {
		id.form, rest = rest[0], rest[2+len(k.marker):]
		if k.hasServer(id.form) {
			id.server = base64.RawURLEncoding.EncodeToString(take(guidLength))
			valid = valid && len(id.server) == guidLength
		}
		for n := 0; id.form != 'P' && n < k.localLength && valid; n += numberLength {
			part := take(numberLength)
			if valid = valid && len(part) == 4; valid {
				id.local = append(id.local, int32(binary.LittleEndian.Uint32(part)))
			}
		}
		if hasPath(id.form) {
			id.path = `\\` + string(take(len(rest)))
		}
	}
	if !valid || rest != "" {
		return webID{}, badRequest("Unknown or invalid WebID format: '%s'.", text)
	}
	return id, nil
}

// numbered reports whether the id names an object of this server by its numbers.
func (id webID) numbered(server uuid.UUID) bool {
	return id.form != 'P' && (id.server == "" || id.server == encodeGUID(server))
}

// below returns what follows the archive's name in a path.
func (a *archive) below(path string) (string, bool) {
	rest, rooted := strings.CutPrefix(path, `\\`)
	server, name, _ := strings.Cut(rest, `\`)
	return name, rooted && strings.EqualFold(server, a.name)
}

// resolvePoint finds the point that a WebID names. A Full id tries the number, then the path.
func (a *archive) resolvePoint(text string) (*point, error) {
	id, err := pointKind.decode(text)
	if err != nil {
		return nil, err
	}
	numbered := id.numbered(a.guid)
	if numbered {
		if p := a.pointWithID(id.local[0]); p != nil {
			return p, nil
		}
	}
	if name, ok := a.below(id.path); ok && (id.form == 'P' || !a.quirks.has(fullIDIgnoresPath)) {
		if points := a.pointsLike(name); len(points) > 0 {
			return points[0], nil
		}
	}
	if numbered && a.deleted[id.local[0]] != nil && a.quirks.has(deletedGives410) {
		return nil, failure(http.StatusGone, "The PI Point with WebID '%s' has been deleted.", text)
	}
	return nil, notFound("PI Point not found: '%s'.", cmp.Or(id.path, text))
}

func (a *archive) pointAtPath(path string) (*point, error) {
	name, ours := a.below(path)
	if !strings.HasPrefix(path, `\\`) || name == "" || strings.ContainsAny(name, bannedInNames) {
		return nil, badRequest("Not found: '%s'. Invalid object path format for '%[1]s'.\r\nParameter name: path", path)
	}
	if p := a.pointNamed(name); p != nil && ours {
		return p, nil
	}
	return nil, notFound("PI Point not found: '%s'.", path)
}

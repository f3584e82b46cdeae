package pi

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/google/uuid"
)

func (n *node) webID(form byte) string {
	b := append(append(make([]byte, 0, 160), form, '1'), n.kind.marker...)
	if n.kind == afAttribute && n.owner().kind == afFrame {
		b[len(b)-1] = 'F'
	}
	if form == 'F' || form == 'I' || (form != 'P' && n.kind == afServer) {
		b = append(b, encodeGUID(n.above(afServer).id)...)
	}
	if form != 'P' && n.kind.owned {
		b = append(b, encodeGUID(n.owner().id)...)
	}
	if form != 'P' && n.kind != afServer {
		b = append(b, encodeGUID(n.id)...)
	}
	if hasPath(form) {
		b = base64.RawURLEncoding.AppendEncode(b, []byte(strings.ToUpper(n.path()[2:])))
	}
	return string(b)
}

// marks reports whether a WebID is of the kind.
func (k *afKind) marks(text string) bool {
	return len(text) > 2 && strings.ContainsRune("FIPLD", rune(text[0])) &&
		(strings.HasPrefix(text[1:], "1"+k.marker) || (k == afAttribute && strings.HasPrefix(text[1:], "1AbF")))
}

// resolve finds the object that a WebID names. A Full id tries the GUID, then the path.
func (m *assetModel) resolve(kind *afKind, text string) (*node, error) {
	if kind == afServer {
		return m.server, checkServerID(assetServerKind, assetServerName, text)
	}
	malformed := badRequest("Unknown or invalid WebID format: '%s'.", text)
	if !kind.marks(text) {
		return nil, malformed
	}
	form, rest := text[0], text[2+len(kind.marker):]
	withServer := form == 'F' || form == 'I'
	var guids []uuid.UUID
	for _, present := range []bool{withServer, form != 'P' && kind.owned, form != 'P'} {
		if !present {
			continue
		}
		raw, err := base64.RawURLEncoding.DecodeString(rest[:min(len(rest), guidLength)])
		if err != nil || len(raw) != len(uuid.Nil) {
			return nil, malformed
		}
		guids, rest = append(guids, swapGroups(uuid.UUID(raw))), rest[guidLength:]
	}
	path, err := base64.RawURLEncoding.DecodeString(rest)
	if err != nil || hasPath(form) != (rest != "") {
		return nil, malformed
	}
	var n *node
	if form != 'P' && (!withServer || guids[0] == m.server.id) {
		n = m.byID[guids[len(guids)-1]]
	}
	if n == nil {
		n = m.server.find(`\\` + string(path))
	}
	if n == nil || n.kind != kind {
		return nil, notFound("Object not found: '%s'.", cmp.Or(string(path), text))
	}
	return n, nil
}

func (m *assetModel) atPath(kind *afKind, path string) (*node, error) {
	if !strings.HasPrefix(path, `\\`) {
		return nil, badRequest("Not found: '%s'. Invalid object path format for '%[1]s'.\r\nParameter name: path", path)
	}
	if n := m.server.find(path); n != nil && n.kind == kind {
		return n, nil
	}
	return nil, notFound("Object not found: '%s'.", path)
}

// concernsAssets tells the calls that the AF server answers. It shares some routes with the archive.
func (c *call) concernsAssets(segments []string) bool {
	switch first := strings.ToLower(segments[0]); first {
	case "assetservers":
		return len(segments) > 2
	case "streams":
		return len(segments) > 1 && afAttribute.marks(segments[1])
	case "streamsets":
		return strings.Contains(c.url.RawQuery, "1Ab") && c.parseQuery() == nil && afAttribute.marks(c.param("webId"))
	case afSet.route, afSetValue.route:
		if len(segments) > 1 {
			return afSet.marks(segments[1]) || afSetValue.marks(segments[1])
		}
		return c.parseQuery() == nil && strings.Contains(strings.ToUpper(c.param("path")), `\ENUMERATIONSETS[`)
	default:
		return slices.ContainsFunc(afKinds, func(k *afKind) bool { return k.route == first })
	}
}

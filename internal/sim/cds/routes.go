package cds

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
)

// An operation answers one call within a namespace.
type operation func(*call) (reply, error)

const resolveRoute = "POST /bulk/streams/resolved"

// routes is keyed by the path below the namespace, in lower case and with * for each id.
var routes = map[string]operation{
	"GET /":      (*call).describeNamespace,
	"GET /units": (*call).listUnits,

	"GET /assets":      defining((*call).listAssets),
	"GET /assets/*":    defining((*call).getAsset),
	"POST /assets/*":   defining((*call).saveAsset),
	"PUT /assets/*":    defining((*call).saveAsset),
	"DELETE /assets/*": defining((*call).deleteAsset),

	"GET /types":      defining((*call).listTypes),
	"GET /types/*":    defining((*call).getType),
	"POST /types/*":   defining((*call).getOrCreateType),
	"DELETE /types/*": defining((*call).deleteType),

	"GET /streams":        defining((*call).listStreams),
	"GET /streams/*":      onDefinition((*call).getStream),
	"POST /streams/*":     defining((*call).getOrCreateStream),
	"PUT /streams/*":      defining((*call).putStream),
	"DELETE /streams/*":   onDefinition((*call).deleteStream),
	"GET /streams/*/type": onDefinition((*call).getStreamType),
	resolveRoute:          defining((*call).resolveStreams),

	"GET /streams/*/metadata":    onDefinition((*call).getMetadata),
	"GET /streams/*/metadata/*":  onDefinition((*call).getMetadataValue),
	"PUT /streams/*/metadata":    onDefinition((*call).putMetadata),
	"PATCH /streams/*/metadata":  onDefinition((*call).patchMetadata),
	"DELETE /streams/*/metadata": onDefinition((*call).deleteMetadata),
	"GET /streams/*/tags":        onDefinition((*call).getTags),
	"PUT /streams/*/tags":        onDefinition((*call).putTags),
	"DELETE /streams/*/tags":     onDefinition((*call).deleteTags),

	"GET /streams/*/data":       onData((*call).readEvents),
	"GET /streams/*/data/first": onData((*call).firstEvent),
	"GET /streams/*/data/last":  onData((*call).lastEvent),
	"PUT /streams/*/data":       onData((*call).writeEvents),
	"POST /streams/*/data":      onData((*call).writeEvents),
	"DELETE /streams/*/data":    onData((*call).deleteEvents),
}

// defining gives op the namespace to itself.
func defining(op operation) operation {
	return func(c *call) (reply, error) {
		c.space.mu.Lock()
		defer c.space.mu.Unlock()
		return op(c)
	}
}

func onDefinition(op func(*call, *stream) (reply, error)) operation {
	return defining(func(c *call) (reply, error) {
		st, err := c.space.stream(c.ids[0])
		if err != nil {
			return reply{}, err
		}
		return op(c, st)
	})
}

// onData locks only the stream, so that values move in parallel.
func onData(op func(*call, *stream) (reply, error)) operation {
	return func(c *call) (reply, error) {
		c.space.mu.RLock()
		st, err := c.space.stream(c.ids[0])
		c.space.mu.RUnlock()
		if err != nil {
			return reply{}, err
		}
		if st.layout == nil {
			return reply{}, refuse(http.StatusNotImplemented, "The simulator holds values only for flat types whose one key is a DateTime.")
		}
		st.mu.Lock()
		defer st.mu.Unlock()
		return op(c, st)
	}
}

func (c *call) route() (reply, error) {
	switch c.Method + " " + strings.ToLower(c.URL.Path) {
	case "GET " + discoveryPath:
		return c.discover()
	case "POST " + tokenPath:
		return c.issueToken()
	}
	// The path is split before it is unescaped, as an id may hold an escaped slash.
	words := strings.Split(strings.Trim(c.URL.EscapedPath(), "/"), "/")
	for i := range words {
		words[i], _ = url.PathUnescape(words[i]) // net/http has checked the escapes
	}
	unknown := refuse(http.StatusNotFound, "There is no route %s %s.", c.Method, c.URL.Path)
	if len(words) < 6 || !slices.EqualFunc([]string{words[0], words[1], words[2], words[4]}, []string{"api", "v1", "tenants", "namespaces"}, strings.EqualFold) {
		return reply{}, unknown
	}
	c.tenant, c.namespace = words[3], words[5]
	name := c.Method + " /" + c.pattern(words[6:])
	if c.Method != http.MethodGet && name != resolveRoute {
		c.server.writes.Add(1)
	}
	if !c.server.admits(c.Header.Get("Authorization")) {
		c.server.unauthorized.Add(1)
		return reply{}, refuse(http.StatusUnauthorized, "The token is missing, unknown or expired.")
	}
	if routes[name] == nil {
		return reply{}, unknown
	}
	if err := c.prepare(); err != nil {
		return reply{}, err
	}
	return routes[name](c)
}

// pattern moves the ids out of a path.
func (c *call) pattern(words []string) string {
	for i, word := range words {
		if (i == 1 && words[0] != "bulk") || (i == 3 && words[2] == "metadata") {
			c.ids, word = append(c.ids, word), "*"
		}
		words[i] = strings.ToLower(word)
	}
	return strings.Join(words, "/")
}

func (c *call) prepare() (err error) {
	if c.space, err = c.server.namespace(c.tenant, c.namespace); err != nil {
		return err
	}
	if c.query, err = url.ParseQuery(c.URL.RawQuery); err != nil {
		return badRequest("The query is malformed: %v.", err)
	}
	if len(c.ids) > 0 {
		if id := c.ids[0]; c.quirks[strictInput] && (strings.ContainsAny(id, `\%?#`) || strings.HasSuffix(id, ".")) {
			return badRequest("The path holds a character that is not allowed.")
		}
		if err := checkID(c.ids[0]); err != nil {
			return err
		}
	}
	return c.readBody()
}

// length counts as .NET does.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

func checkID(id string) error {
	if id == "" || id != strings.TrimSpace(id) || strings.Contains(id, "/") || length(id) > 250 {
		return badRequest("%q is not an id, which has 1 to 250 characters, no slash, and no white space at its ends.", id)
	}
	return nil
}

func (c *call) describeNamespace() (reply, error) {
	return c.json(http.StatusOK, map[string]string{
		"Id":   c.namespace,
		"Self": c.origin() + "/api/v1/Tenants/" + url.PathEscape(c.tenant) + "/Namespaces/" + url.PathEscape(c.namespace),
	})
}

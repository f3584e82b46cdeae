package pi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// assetRoutes are those of the AF server, tried in order.
var assetRoutes = slices.Concat([]route{
	on("GET /elements/multiple", multipleParams, multipleAssets(afElement)),
	on("GET /attributes/multiple", multipleParams, multipleAssets(afAttribute)),
	on("GET /eventframes/multiple", multipleParams, multipleAssets(afFrame)),
	on("GET /elements/search", searchParams, (*call).searchElements),
	on("GET /attributes/search", searchParams, (*call).searchAttributes),
	on("GET /assetdatabases/*/elementattributes", bulkParams, onAsset(afDatabase, (*call).listElementAttributes)),
	on("GET /elements/*/elementattributes", bulkParams, onAsset(afElement, (*call).listElementAttributes)),
	on("GET /elements/*/paths", "", onAsset(afElement, func(c *call, n *node) error { return c.reply(http.StatusOK, object{{"Items", n.paths()}}) })),
	on("POST /assetdatabases/*/referencedelements", referenceParams, onAsset(afDatabase, (*call).addReferences)),
	on("POST /elements/*/referencedelements", referenceParams, onAsset(afElement, (*call).addReferences)),
	on("DELETE /assetdatabases/*/referencedelements", referenceParams, onAsset(afDatabase, (*call).removeReferences)),
	on("DELETE /elements/*/referencedelements", referenceParams, onAsset(afElement, (*call).removeReferences)),
	on("GET /tables/*/data", "", onAsset(afTable, (*call).getTableData)),
	on("PUT /tables/*/data", "", onAsset(afTable, (*call).putTableData)),
	on("GET /attributes/*/value", "", onAsset(afAttribute, (*call).getAttributeValue)),
	on("PUT /attributes/*/value", "", onAsset(afAttribute, (*call).putAttributeValue)),
	on("GET /streams/*/value", "time timeZone", onAsset(afAttribute, (*call).getAttributeValue)),
	on("POST /streams/*/value", writeParams, onAsset(afAttribute, (*call).putAttributeValue)),
	on("GET /streamsets/value", "time timeZone "+setParams, (*call).attributeValues),
}, objectRoutes())

const (
	multipleParams  = "path webId includeMode asParallel associations"
	referenceParams = "referencedElementWebId referenceType"
)

// objectRoutes returns what every kind has: its own calls, and those of its lists.
func objectRoutes() (routes []route) {
	for _, kind := range append(slices.Clone(afKinds), afServer) {
		one := " /" + kind.route + "/*"
		for _, held := range holds[kind] {
			routes = append(routes,
				on("GET"+one+"/"+held.route, listParams[held], onAsset(kind, func(c *call, n *node) error { return c.listAssets(n, held) })),
				on("POST"+one+"/"+held.route, "", onAsset(kind, func(c *call, n *node) error { return c.createAsset(n, held) })))
		}
		get := onAsset(kind, func(c *call, n *node) error { return c.reply(http.StatusOK, assetReply{c, n}) })
		routes = append(routes, on("GET /"+kind.route, "path associations", get), on("GET"+one, "associations", get),
			on("PATCH"+one, "", onAsset(kind, (*call).patchAsset)), on("DELETE"+one, "", onAsset(kind, (*call).deleteAsset)))
	}
	return routes
}

// onAsset runs a handler on the object that the route's first argument names, or else the path parameter.
func onAsset(kind *afKind, handle func(*call, *node) error) func(*call) error {
	return func(c *call) error {
		find, identifier := c.assets.atPath, c.param("path")
		if len(c.args) > 0 {
			find, identifier = c.assets.resolve, c.args[0]
		}
		n, err := find(kind, identifier)
		if err != nil {
			return err
		}
		if !c.readsOnly() {
			c.assets.listings.Clear()
		}
		return handle(c, n)
	}
}

func (c *call) decodeAny(into any) error {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return badRequest("The request body is not valid: %v.", err)
	}
	return nil
}

func (c *call) createAsset(parent *node, kind *afKind) error {
	var given properties
	if err := c.decodeAny(&given); err != nil {
		return err
	}
	if kind == afFrame && given["StartTime"] == nil {
		given["StartTime"] = ticksOf(c.now).String()
	}
	n, err := c.assets.create(parent, kind, given)
	if err != nil {
		return err
	}
	return c.done(http.StatusCreated, c.link(kind.route, n.webID(c.form)))
}

func (c *call) patchAsset(n *node) error {
	var given properties
	if err := c.decodeAny(&given); err != nil {
		return err
	}
	return cmp.Or(c.assets.update(n, given), c.done(http.StatusNoContent, ""))
}

func (c *call) deleteAsset(n *node) error {
	return cmp.Or(c.assets.delete(n), c.done(http.StatusNoContent, ""))
}

func (c *call) eachReferenced(do func(child *node) error) error {
	if c.param("referencedElementWebId") == "" {
		c.reject(badRequest("At least one 'referencedElementWebId' is required."))
	}
	for _, id := range c.params("referencedElementWebId") {
		child, err := c.assets.resolve(afElement, id)
		if c.reject(err); c.invalid == nil {
			c.reject(do(child))
		}
	}
	return cmp.Or(c.invalid, c.done(http.StatusNoContent, ""))
}

const weakReference = "Weak Reference"

func (c *call) addReferences(parent *node) error {
	weak := c.choiceParam("referenceType", "Parent-Child", "Composition", weakReference) == weakReference
	return c.eachReferenced(func(child *node) error { return c.assets.refer(parent, child, weak) })
}

func (c *call) removeReferences(parent *node) error {
	return c.eachReferenced(func(child *node) error {
		if parent.children[child.key()] != child {
			return notFound("'%s' is not a child of '%s'.", child.name, parent.name)
		}
		c.assets.unlink(parent, child)
		return nil
	})
}

func (c *call) getTableData(n *node) error {
	content, _ := n.props["Data"].(table)
	rows := make([]any, len(content.rows))
	for i, cells := range content.rows {
		row := make(object, len(content.columns))
		for j, column := range content.columns {
			row[j] = member{column.name, shown(cells[column.name])}
		}
		rows[i] = row
	}
	return c.reply(http.StatusOK, object{{"Columns", content.columns}, {"Rows", rows}})
}

func (c *call) putTableData(n *node) error {
	var sent struct {
		Columns json.RawMessage
		Rows    []map[string]any
	}
	if err := c.decodeAny(&sent); err != nil {
		return err
	}
	content := table{rows: sent.Rows}
	if err := jx.DecodeBytes(sent.Columns).Obj(func(d *jx.Decoder, name string) error {
		columnType, err := d.Str()
		content.columns = append(content.columns, member{name, columnType})
		return err
	}); err != nil || sent.Rows == nil {
		return badRequest("The table's data needs Columns, as names with their types, and Rows.")
	}
	return cmp.Or(n.fill(content), c.done(http.StatusCreated, c.link("tables", n.webID(c.form), "data")))
}

// fill replaces a table's content.
func (n *node) fill(content table) error {
	for _, row := range content.rows {
		for name, cell := range row {
			i := slices.IndexFunc(content.columns, func(column member) bool { return column.name == name })
			if i < 0 {
				return badRequest("The table has no column '%s'.", name)
			}
			if coerced, ok := coerceTo(content.columns[i].value.(string), cell); cell != nil && !ok {
				return badRequest("The column '%s' cannot hold '%v'.", name, cell)
			} else if cell != nil {
				row[name] = coerced
			}
		}
	}
	n.store("Data", content)
	return nil
}

func (c *call) getAttributeValue(n *node) error { return c.reply(http.StatusOK, c.attributeValue(n)) }

// putAttributeValue takes a configuration item's value by PUT, and any other static one as a stream's.
func (c *call) putAttributeValue(n *node) error {
	var sent struct{ Value any }
	if err := c.decodeAny(&sent); err != nil {
		return err
	}
	switch isItem := n.flag("IsConfigurationItem"); {
	case n.text("DataReferencePlugIn") != "" || n.flag("IsExcluded"):
		return conflict("'%s' holds no value of its own.", n.name)
	case isItem != (c.method == http.MethodPut):
		return conflict("IsConfigurationItem is %t for '%s': PUT is for configuration items, and streams for the others.", isItem, n.name)
	}
	value, err := n.coerce(sent.Value)
	if err == nil {
		n.store("Value", value)
	}
	return cmp.Or(err, c.done(http.StatusNoContent, ""))
}

func (c *call) attributeValues() error {
	var list []any
	for _, id := range c.params("webId") {
		n, err := c.assets.resolve(afAttribute, id)
		switch {
		case err == nil:
			list = append(list, object{{"WebId", n.webID(c.formFor(id))}, {"Name", n.name}, {"Path", n.path()}, {"Value", c.attributeValue(n)}})
		case c.quirks.has(badIDFailsSet) || statusOf(err) != http.StatusNotFound:
			return err
		default:
			list = append(list, object{{"WebId", id}, {"Value", c.failedValue}})
		}
	}
	if c.quirks.has(shuffleSets) {
		list = rotated(list)
	}
	return c.reply(http.StatusOK, items(list))
}

func multipleAssets(kind *afKind) func(*call) error {
	return func(c *call) error {
		return c.replyMultiple(func(identifier string, isPath bool) (any, error) {
			find := c.assets.resolve
			if isPath {
				find = c.assets.atPath
			}
			n, err := find(kind, identifier)
			return assetReply{c, n}, err
		})
	}
}

// EditAsset makes a call as an administrator would, without counting it. The object is named
// by its path, and below is what follows its WebID in the route, where each <path> stands for that object's WebID.
func (s *Server) EditAsset(method, path, below, body string) error {
	s.mu.RLock()
	n, parts := s.assets.server.find(path), strings.Split(strings.ReplaceAll(below, ">", "<"), "<")
	route := ""
	if n != nil {
		route = n.kind.route + "/" + n.webID('I') + "/"
	}
	for i, part := range parts {
		if other := s.assets.server.find(part); i%2 == 1 && other != nil {
			part = other.webID('I')
		}
		route += part
	}
	s.mu.RUnlock()
	if n == nil {
		return notFound("no asset has the path %s", path)
	}
	request, err := http.NewRequest(method, rootPath+"/"+route, nil)
	if err != nil {
		return err
	}
	c := &call{Server: s, method: method, url: request.URL, header: request.Header, body: []byte(body)}
	if c.dispatch(); c.status >= http.StatusBadRequest {
		return failure(c.status, "%s %s %s: %s", method, path, below, c.out)
	}
	return nil
}

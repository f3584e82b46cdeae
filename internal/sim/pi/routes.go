package pi

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const rootPath = "/piwebapi"

type route struct {
	method string
	// segments match in any case. A "*" matches anything, and becomes an argument.
	segments []string
	// params are the query parameters known besides selectedFields and webIdType, in lower case.
	params []string
	handle func(*call) error
	// recent marks what release 2018 SP1 lacks.
	recent bool
	// subscribes marks a GET that changes the feed, and so needs the write lock.
	subscribes bool
}

func on(pattern, params string, handle func(*call) error) route {
	method, path, _ := strings.Cut(pattern, " ")
	return route{method: method, segments: segmentsOf(path), params: strings.Fields(strings.ToLower(params)), handle: handle}
}

func recent(r route) route {
	r.recent = true
	return r
}

func subscribing(r route) route {
	r.subscribes = true
	return r
}

func segmentsOf(path string) []string { return strings.Split(strings.Trim(path, "/"), "/") }

const (
	windowParams  = "startTime endTime timeZone boundaryType maxCount filterExpression includeFilteredValues"
	setParams     = "webId sortField sortOrder"
	writeParams   = "updateOption bufferOption"
	channelParams = "includeInitialValues heartbeatRate"
)

// routes are tried in order. The batch route is apart, because it runs these.
var routes = []route{
	on("GET /", "", (*call).home),
	on("GET /system", "", (*call).system),
	on("GET /system/userinfo", "", (*call).userInfo),
	on("GET /system/status", "", (*call).systemStatus),
	on("GET /assetservers", "name path", (*call).assetServers),
	on("GET /assetservers/*", "", (*call).assetServers),
	on("GET /dataservers", "name path", (*call).dataServers),
	on("GET /dataservers/*", "", (*call).dataServers),

	on("GET /dataservers/*/points", "nameFilter sourceFilter startIndex maxCount", (*call).listPoints),
	on("POST /dataservers/*/points", "", (*call).createPoint),
	on("GET /points", "path", (*call).pointByPath),
	on("GET /points/multiple", "path webId includeMode asParallel", (*call).multiplePoints),
	recent(on("GET /points/search", "dataServerWebId query startIndex maxCount searchNameAndDescriptor", (*call).searchPoints)),
	on("GET /points/*", "", onPoint((*call).getPoint)),
	on("PATCH /points/*", "", onPoint((*call).patchPoint)),
	on("DELETE /points/*", "", onPoint((*call).deletePoint)),
	on("GET /points/*/attributes", "name nameFilter", onPoint((*call).listAttributes)),
	on("GET /points/*/attributes/*", "", onPoint((*call).getAttribute)),
	recent(on("PUT /points/*/attributes/*", "", onPoint((*call).putAttribute))),

	on("GET /dataservers/*/enumerationsets", "", (*call).listSets),
	on("POST /dataservers/*/enumerationsets", "", (*call).createSet),
	on("GET /enumerationsets", "path", onSet((*call).getSet)),
	on("GET /enumerationsets/*", "", onSet((*call).getSet)),
	on("PATCH /enumerationsets/*", "", onSet((*call).patchSet)),
	on("DELETE /enumerationsets/*", "", onSet((*call).deleteSet)),
	on("GET /enumerationsets/*/enumerationvalues", "", onSet((*call).listStates)),
	on("POST /enumerationsets/*/enumerationvalues", "", onSet((*call).createState)),
	on("GET /enumerationvalues", "path", onState((*call).getState)),
	on("GET /enumerationvalues/*", "", onState((*call).getState)),
	on("PATCH /enumerationvalues/*", "", onState((*call).patchState)),
	on("DELETE /enumerationvalues/*", "", onState((*call).deleteState)),

	on("GET /streams/*/recorded", windowParams+" associations desiredUnits", onPoint((*call).streamRecorded)),
	on("GET /streams/*/value", "time timeZone desiredUnits", onPoint((*call).streamValue)),
	on("GET /streams/*/end", "desiredUnits", onPoint((*call).streamEnd)),
	on("GET /streams/*/interpolated", "", notSimulated),
	on("GET /streams/*/plot", "", notSimulated),
	on("GET /streams/*/summary", "", notSimulated),
	on("GET /streamsets/recorded", windowParams+" "+setParams, (*call).setRecorded),
	on("GET /streamsets/value", "time timeZone "+setParams, (*call).setValue),
	on("GET /streamsets/end", setParams, (*call).setEnd),
	on("POST /streams/*/value", writeParams, onPoint((*call).writeStreamValue)),
	on("POST /streams/*/recorded", writeParams, onPoint((*call).writeStreamRecorded)),
	on("POST /streamsets/value", writeParams, (*call).writeSetValue),
	on("POST /streamsets/recorded", writeParams, (*call).writeSetRecorded),

	subscribing(on("GET /streams/*/channel", channelParams, onPoint((*call).streamChannel))),
	subscribing(on("GET /streamsets/channel", channelParams+" webId", (*call).setChannel)),
}

// notSimulated answers for routes that a point links to, where a 404 would say that PI lacks them.
func notSimulated(*call) error {
	return failure(http.StatusNotImplemented, "This simulator reads only recorded, value and end.")
}

func (r route) match(segments []string) (args []string, ok bool) {
	if len(segments) != len(r.segments) {
		return nil, false
	}
	for i, want := range r.segments {
		if want == "*" {
			args = append(args, segments[i])
		} else if !strings.EqualFold(want, segments[i]) {
			return nil, false
		}
	}
	return args, true
}

// needsArchive reports whether the web server must connect to the archive to answer.
func (r route) needsArchive() bool {
	return len(r.segments) > 2 || !slices.Contains([]string{"", "system", "assetservers", "dataservers"}, r.segments[0])
}

func (c *call) isBatch() bool {
	return c.method == http.MethodPost && strings.EqualFold(strings.TrimSuffix(c.url.Path, "/"), rootPath+"/batch")
}

func (c *call) readsOnly() bool { return c.method == http.MethodGet || c.method == http.MethodHead }

// dispatch answers any call but a batch.
func (c *call) dispatch() {
	root, path, _ := strings.Cut(strings.TrimPrefix(c.url.Path, "/"), "/")
	segments, pathKnown := segmentsOf(path), false
	table := routes
	if c.concernsAssets(segments) {
		table = assetRoutes
	}
	for _, r := range table {
		args, ok := r.match(segments)
		if !ok || !strings.EqualFold(root, rootPath[1:]) || (r.recent && c.quirks.has(version2018)) {
			continue
		}
		if pathKnown = true; r.method == c.method {
			c.args = args
			if err := c.run(r); err != nil {
				c.fail(err)
			}
			return
		}
	}
	if pathKnown {
		c.sendMessage(http.StatusMethodNotAllowed, fmt.Sprintf("The requested resource does not support http method '%s'.", c.method))
		return
	}
	uri := strings.TrimSuffix(c.root, rootPath) + c.url.RequestURI()
	c.sendMessage(http.StatusNotFound, fmt.Sprintf("No HTTP resource was found that matches the request URI '%s'.", uri))
}

func (c *call) run(r route) error {
	if err := c.parseQuery(); err != nil {
		return err
	}
	for name := range c.query {
		known := slices.Contains(r.params, name) || name == "selectedfields" || name == "webidtype"
		if known && (name != "sourcefilter" || !c.quirks.has(version2018)) {
			continue
		}
		if c.quirks.has(unknownParamsRejected) {
			return badRequest("Parameter '%s' is not known.", name)
		}
		delete(c.query, name)
	}
	c.form = c.choiceParam("webIdType", webIDTypes...)[0]
	if c.invalid != nil {
		return c.invalid
	}
	if len(c.args) > 0 {
		c.form = c.formFor(c.args[0])
	}

	if c.readsOnly() && !r.subscribes {
		c.mu.RLock()
		defer c.mu.RUnlock()
	} else {
		c.mu.Lock()
		defer c.mu.Unlock()
	}
	// A caller sees its own changes at once, and those of others when it asks for a refresh.
	if c.quirks.has(staleListings) && (!c.readsOnly() || c.asksForRefresh()) {
		c.archive.listings.clear()
	}
	if r.needsArchive() {
		c.archiveUsed.Store(true)
	}
	c.now = c.archive.localNow()
	return r.handle(c)
}

func (c *call) asksForRefresh() bool {
	directives := strings.ToLower(c.header.Get("Cache-Control"))
	return strings.Contains(directives, "no-cache") || strings.Contains(directives, "max-age=0")
}

package pi

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
)

const (
	defaultMaxCount = 1000
	searchCeiling   = 1000
)

// onPoint runs a handler on the point that the route's first argument names.
func onPoint(handle func(*call, *point) error) func(*call) error {
	return func(c *call) error {
		p, err := c.archive.resolvePoint(c.args[0])
		if err != nil {
			return err
		}
		return handle(c, p)
	}
}

func (c *call) pointID(p *point, form byte) string {
	return pointKind.encode(form, c.archive.guid, c.archive.pointPath(p), p.id)
}

func (c *call) pointObject(p *point, form byte) object {
	id := c.pointID(p, form)
	return object{
		{"WebId", id}, {"Id", int(p.id)}, {"Name", p.name}, {"Path", c.archive.pointPath(p)}, {"Descriptor", p.descriptor},
		{"PointClass", p.class}, {"PointType", p.pointType}, {"DigitalSetName", p.setName()}, {"EngineeringUnits", p.units},
		{"Span", p.span}, {"Zero", p.zero}, {"Step", p.step}, {"Future", p.future}, {"DisplayDigits", p.displayDigits},
		{"Links", func() object {
			return object{
				{"Self", c.link("points", id)},
				{"DataServer", c.link("dataservers", c.dataServerID(form))},
				{"Attributes", c.link("points", id, "attributes")},
				{"InterpolatedData", c.link("streams", id, "interpolated")},
				{"RecordedData", c.link("streams", id, "recorded")},
				{"PlotData", c.link("streams", id, "plot")},
				{"SummaryData", c.link("streams", id, "summary")},
				{"Value", c.link("streams", id, "value")},
				{"EndValue", c.link("streams", id, "end")},
			}
		}},
	}
}

func (c *call) getPoint(p *point) error { return c.reply(http.StatusOK, c.pointObject(p, c.form)) }

func (c *call) pointByPath() error {
	p, err := c.archive.pointAtPath(c.param("path"))
	if err != nil {
		return err
	}
	return c.getPoint(p)
}

func (c *call) listPoints() error {
	a, nameMask, sourceMask := c.archive, c.param("nameFilter"), c.param("sourceFilter")
	name, nameErr := a.compileMask(nameMask)
	source, sourceErr := a.compileMask(sourceMask)
	if err := cmp.Or(c.checkDataServer(c.args[0]), nameErr, sourceErr); err != nil {
		return err
	}
	ids := a.listings.get(fmt.Sprintf("list %q %q", nameMask, sourceMask), func() []int32 {
		return a.list(func(p *point) bool { return name(p.name) && source(p.source) })
	})
	return c.replyPage(ids, c.countParam("maxCount", defaultMaxCount))
}

func (c *call) searchPoints() error {
	a, query := c.archive, c.param("query")
	descriptorsToo := c.boolParam("searchNameAndDescriptor", c.quirks.has(searchDescriptorsByDefault))
	s, err := a.parseSearch(query, descriptorsToo)
	if err := cmp.Or(c.checkDataServer(c.param("dataServerWebId")), err); err != nil {
		return err
	}
	maxCount := min(c.countParam("maxCount", searchCeiling), searchCeiling)
	if s.onValues {
		return c.replyPage(a.list(s.match), maxCount)
	}
	ids := a.listings.get(fmt.Sprintf("search %q %t", query, descriptorsToo), func() []int32 { return a.list(s.match) })
	return c.replyPage(ids, maxCount)
}

func (c *call) replyPage(ids []int32, maxCount int) error {
	ids = ids[min(c.countParam("startIndex", 0), len(ids)):]
	if err := cmp.Or(c.invalid, c.checkMaxCount(maxCount)); err != nil {
		return err
	}
	var page []any
	for _, id := range ids[:min(maxCount, len(ids))] {
		// A stale listing still holds points that have been deleted.
		page = append(page, c.pointObject(cmp.Or(c.archive.pointWithID(id), c.archive.deleted[id]), c.form))
	}
	return c.reply(http.StatusOK, items(page))
}

func (c *call) checkMaxCount(maxCount int) error {
	if maxCount == 0 {
		return badRequest("Parameter 'maxCount' must be greater than zero.")
	}
	if c.param("maxCount") == "" {
		return nil
	}
	return c.checkItemCap("Parameter 'maxCount'", maxCount)
}

func (c *call) checkItemCap(what string, count int) error {
	if count > c.config.MaxItems {
		return badRequest("%s is greater than the maximum allowed (%d).", what, c.config.MaxItems)
	}
	return nil
}

func (c *call) multiplePoints() error {
	return c.replyMultiple(func(identifier string, isPath bool) (any, error) {
		find, form := c.archive.resolvePoint, c.formFor(identifier)
		if isPath {
			find, form = c.archive.pointAtPath, c.form
		}
		p, err := find(identifier)
		if err != nil {
			return nil, err
		}
		return c.pointObject(p, form), nil
	})
}

// replyMultiple answers for each path and WebID in the query.
func (c *call) replyMultiple(find func(identifier string, isPath bool) (any, error)) error {
	include := c.choiceParam("includeMode", "All", "ErrorsOnly", "SuccessesOnly")
	c.boolParam("asParallel", false)
	paths, ids := c.params("path"), c.params("webId")
	if len(paths)+len(ids) == 0 {
		c.reject(badRequest("At least one 'path' or 'webId' is required."))
	}
	if err := cmp.Or(c.invalid, c.checkItemCap("The number of objects", len(paths)+len(ids))); err != nil {
		return err
	}
	status := http.StatusOK
	var list []any
	lookUp := func(identifier, identifierType string) {
		item := object{{"Identifier", identifier}, {"IdentifierType", identifierType}}
		found, err := find(identifier, identifierType == "Path")
		if err != nil {
			status = http.StatusMultiStatus
		}
		if err != nil && include != "SuccessesOnly" {
			list = append(list, append(item, member{"Exception", errorsObject(err.Error())}))
		} else if err == nil && include != "ErrorsOnly" {
			list = append(list, append(item, member{"Object", found}))
		}
	}
	for _, id := range ids {
		lookUp(id, "WebId")
	}
	for _, path := range paths {
		lookUp(path, "Path")
	}
	if c.quirks.has(shuffleSets) {
		list = rotated(list)
	}
	return c.reply(status, items(list))
}

// rotated returns a list in which no item is where it was.
func rotated[T any](list []T) []T {
	if len(list) < 2 {
		return list
	}
	n := 1 + rand.IntN(len(list)-1)
	return slices.Concat(list[n:], list[:n])
}

// patchable returns the body keys that can change a point, with their targets.
func (p *point) patchable() map[string]any {
	return map[string]any{"Name": &p.name, "Descriptor": &p.descriptor, "EngineeringUnits": &p.units, "Step": &p.step, "DisplayDigits": &p.displayDigits}
}

// creatable returns the body keys that can define a point, with their targets.
func (p *point) creatable(setName *string) map[string]any {
	keys := p.patchable()
	keys["PointClass"], keys["PointType"], keys["Future"], keys["DigitalSetName"] = &p.class, &p.pointType, &p.future, setName
	return keys
}

func (c *call) createPoint() error {
	a, p := c.archive, defaultPoint()
	var setName string
	keys := p.creatable(&setName)
	if c.quirks.has(createTakesSpan) {
		keys["Zero"], keys["Span"] = &p.zero, &p.span
	}
	if err := cmp.Or(c.checkDataServer(c.args[0]), c.decodeBody(keys)); err != nil {
		return err
	}
	if err := a.useExistingSet(&p, setName); err != nil {
		return err
	}
	p.created = a.creationTime()
	p.changed = p.created
	p.history.events = []event{systemEvent(p.created-p.created%second, statePtCreated)}

	switch err := a.add(&p); {
	case errors.Is(err, errNameTaken) && c.quirks.has(duplicateGives409):
		return failure(http.StatusConflict, "%v", err)
	case errors.Is(err, errNameTaken) && c.quirks.has(duplicateGives500):
		return failure(http.StatusInternalServerError, "%v", err)
	case err != nil:
		return err
	}
	return c.done(http.StatusCreated, c.link("points", c.pointID(&p, c.form)))
}

func (a *archive) useExistingSet(p *point, name string) error {
	set := a.setNamed(name)
	if set == nil && name != "" {
		return badRequest("Digital set not found: '%s'.", name)
	}
	p.useSet(set)
	return nil
}

func (c *call) patchPoint(p *point) error {
	if err := c.archive.edit(p, func(p *point) error { return c.decodeBody(p.patchable()) }); err != nil {
		return err
	}
	return c.done(http.StatusNoContent, "")
}

func (c *call) deletePoint(p *point) error {
	c.archive.delete(p)
	return c.done(http.StatusNoContent, "")
}

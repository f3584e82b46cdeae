package pi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	pageParams   = "startIndex maxCount associations "
	searchParams = pageParams + "databaseWebId query"
	bulkParams   = pageParams + "searchFullHierarchy elementNameFilter elementTemplate elementCategory attributeNameFilter attributeCategory"
)

// listParams are those of the lists that are cut at maxCount. Element templates have no startIndex.
var listParams = map[*afKind]string{
	afElement:           pageParams + "searchFullHierarchy nameFilter templateName categoryName",
	afAttribute:         pageParams + "searchFullHierarchy nameFilter categoryName showHidden showExcluded",
	afFrame:             pageParams + "searchFullHierarchy nameFilter templateName categoryName startTime endTime",
	afTemplate:          "maxCount field",
	afAttributeTemplate: "startIndex maxCount showInherited showDescendants",
}

func (c *call) listAssets(parent *node, kind *afKind) error {
	if listParams[kind] == "" {
		return c.reply(http.StatusOK, items(c.assetReplies(parent.list(kind))))
	}
	deep := c.boolParam("searchFullHierarchy", false) || c.boolParam("showDescendants", false)
	fits := c.assetFilter(c.param("nameFilter"), c.param("templateName"), c.param("categoryName"))
	hidden, excluded, inherited := c.boolParam("showHidden", false), c.boolParam("showExcluded", false), c.boolParam("showInherited", false)
	start, end := c.timeParam("startTime", "*-8h"), c.timeParam("endTime", "*")
	list := func() []*node {
		found := parent.collect(kind, deep)
		for _, base := range parent.ref("BaseTemplate").lineage() {
			if inherited {
				found = append(found, base.collect(kind, deep)...)
			}
		}
		return slices.DeleteFunc(found, func(n *node) bool {
			switch kind {
			case afAttribute:
				return !fits(n) || (n.flag("IsHidden") && !hidden) || (n.flag("IsExcluded") && !excluded)
			case afFrame:
				return !fits(n) || !n.overlaps(start, end)
			}
			return !fits(n)
		})
	}
	if kind == afElement && deep {
		return c.replyAssets(c.remembered(list))
	}
	return c.replyAssets(sortedByName(list()))
}

func (n *node) overlaps(start, end ticks) bool {
	from, _ := time.Parse(time.RFC3339, n.text("StartTime"))
	to, err := time.Parse(time.RFC3339, n.text("EndTime"))
	return ticksOf(from) <= end && (err != nil || to.Year() > 2100 || ticksOf(to) >= start)
}

// assetFilter tests a name by its mask, a template with those derived from it, and a category.
func (c *call) assetFilter(nameMask, template, category string) func(*node) bool {
	named, err := c.archive.compileMask(nameMask)
	c.reject(err)
	among := func(nodes []*node, name string) bool {
		return slices.ContainsFunc(nodes, func(n *node) bool { return strings.EqualFold(n.name, name) })
	}
	return func(n *node) bool {
		return err == nil && named(n.name) && (template == "" || among(n.ref("TemplateName").lineage(), template)) && (category == "" || among(n.categories(), category))
	}
}

func (c *call) listElementAttributes(root *node) error {
	deep := c.boolParam("searchFullHierarchy", false)
	return c.replyAttributesOf(func() []*node {
		if elements := root.collect(afElement, deep); root.kind == afDatabase || !c.quirks.has(afBulkIncludesRoot) {
			return elements
		}
		return append(root.collect(afElement, deep), root)
	}, c.assetFilter(c.param("elementNameFilter"), c.param("elementTemplate"), c.param("elementCategory")),
		c.assetFilter(c.param("attributeNameFilter"), "", c.param("attributeCategory")))
}

func (c *call) replyAttributesOf(elements func() []*node, elementFits, attributeFits func(*node) bool) error {
	return c.replyAssets(c.remembered(func() (found []*node) {
		for _, element := range elements() {
			if elementFits(element) {
				found = append(found, element.collect(afAttribute, !c.quirks.has(afBulkOmitsNested))...)
			}
		}
		return slices.DeleteFunc(found, func(n *node) bool {
			return !attributeFits(n) || (c.quirks.has(afBulkOmitsHidden) && (n.flag("IsHidden") || n.flag("IsExcluded")))
		})
	}))
}

var (
	elementTermForm = regexp.MustCompile(`(?i)Element:\s*\{([^}]*)\}`)
	searchTermForm  = regexp.MustCompile(`(\w+):=?('[^']*'|"[^"]*"|\S+)`)
)

// searchFilter reads an AF search of the terms Name, Template, Category and Type.
func (c *call) searchFilter(query string) func(*node) bool {
	terms := map[string]string{}
	rest := searchTermForm.ReplaceAllStringFunc(query, func(term string) string {
		parts := searchTermForm.FindStringSubmatch(term)
		name := strings.TrimSuffix(strings.ToLower(parts[1]), "name")
		if !slices.Contains([]string{"", "template", "category", "type"}, name) {
			return term
		}
		terms[name] = strings.Trim(parts[2], `'"`)
		return ""
	})
	if rest = strings.TrimSpace(rest); rest != "" {
		c.reject(badRequest("This simulator searches by Name, Template, Category and Type, not by '%s'.", rest))
	}
	fits := c.assetFilter(terms[""], terms["template"], terms["category"])
	return func(n *node) bool {
		return fits(n) && (terms["type"] == "" || strings.EqualFold(terms["type"], cmp.Or(n.text("Type"), "Double")))
	}
}

func (c *call) searchElements() error {
	database, err := c.assets.resolve(afDatabase, c.param("databaseWebId"))
	if err != nil {
		return err
	}
	fits := c.searchFilter(c.param("query"))
	return c.replyAssets(c.remembered(func() []*node {
		return slices.DeleteFunc(database.collect(afElement, true), func(n *node) bool { return !fits(n) })
	}))
}

func (c *call) searchAttributes() error {
	database, err := c.assets.resolve(afDatabase, c.param("databaseWebId"))
	if err != nil {
		return err
	}
	element := elementTermForm.FindStringSubmatch(c.param("query"))
	if element == nil {
		return badRequest("A search for attributes needs a term such as Element:{ Name:=* }.")
	}
	return c.replyAttributesOf(func() []*node { return database.collect(afElement, true) },
		c.searchFilter(element[1]), c.searchFilter(strings.Replace(c.param("query"), element[0], "", 1)))
}

// remembered sorts a listing, and keeps it for its other pages until the next write.
func (c *call) remembered(list func() []*node) []*node {
	if c.invalid != nil {
		return nil
	}
	filter := maps.Clone(c.query)
	for _, name := range []string{"startindex", "maxcount", "selectedfields"} {
		delete(filter, name)
	}
	key := c.url.Path + "?" + filter.Encode()
	found, ok := c.assets.listings.Load(key)
	if !ok {
		found = sortedByName(list())
		c.assets.listings.Store(key, found)
	}
	return found.([]*node)
}

// replyAssets cuts a list at maxCount. Only its Links tell that there is more.
func (c *call) replyAssets(all []*node) error {
	start, count := c.countParam("startIndex", 0), c.countParam("maxCount", defaultMaxCount)
	if err := cmp.Or(c.invalid, c.checkMaxCount(count)); err != nil {
		return err
	}
	if c.quirks.has(afPagesCapped) {
		count = min(count, defaultMaxCount)
	}
	at := func(index int) string {
		query := url.Values{}
		maps.Copy(query, c.query)
		query.Del("startindex")
		return strings.TrimSuffix(fmt.Sprintf("%s%s?startIndex=%d&%s", strings.TrimSuffix(c.root, rootPath), c.url.Path, index, query.Encode()), "&")
	}
	links := func() object { return object{{"First", at(0)}, {"Last", at(max(len(all)-1, 0) / count * count)}} }
	page := all[min(start, len(all)):min(start+count, len(all))]
	return c.reply(http.StatusOK, object{{"Links", links}, {"Items", c.assetReplies(page)}})
}

func (c *call) assetReplies(nodes []*node) []any {
	list := make([]any, len(nodes))
	for i, n := range nodes {
		list[i] = assetReply{c, n}
	}
	return list
}

package pi

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

func attributeOf(p *point, name string, statusIfUnknown int) (attribute, error) {
	attr, ok := attributeNamed(name)
	if !ok || !attr.appliesTo(p) {
		return attr, failure(statusIfUnknown, "PI Point attribute not found: '%s'.", name)
	}
	return attr, nil
}

func (c *call) attributeObject(p *point, attr attribute) object {
	name, value := attr.name, attr.get(p)
	if !c.quirks.has(attributeNamesMixedCase) {
		name = strings.ToLower(name)
		if flag, ok := value.(bool); ok {
			value = bit(flag)
		}
	}
	return object{{"Name", name}, {"Value", value}, {"Links", func() object {
		self := c.link("points", c.pointID(p, c.form))
		return object{{"Self", self + "/attributes/" + name}, {"Point", self}}
	}}}
}

func (c *call) listAttributes(p *point) error {
	matches, err := c.archive.compileMask(strings.ToLower(c.param("nameFilter")))
	if err != nil {
		return err
	}
	var wanted []attribute
	for _, name := range c.params("name") {
		attr, err := attributeOf(p, name, http.StatusBadRequest)
		if err != nil {
			return err
		}
		wanted = append(wanted, attr)
	}
	if wanted == nil {
		wanted = attributes
	}
	var list []any
	for _, attr := range wanted {
		if attr.appliesTo(p) && matches(strings.ToLower(attr.name)) {
			list = append(list, c.attributeObject(p, attr))
		}
	}
	return c.reply(http.StatusOK, items(list))
}

func (c *call) getAttribute(p *point) error {
	attr, err := attributeOf(p, c.args[1], http.StatusNotFound)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, c.attributeObject(p, attr))
}

func (c *call) putAttribute(p *point) error {
	attr, err := attributeOf(p, c.args[1], http.StatusNotFound)
	if err != nil {
		return err
	}
	name := strings.ToLower(attr.name)
	if !c.quirks.has(attributeWritesIgnored) || !slices.Contains([]string{"compressing", "zero", "span", "digitalset"}, name) {
		if err := c.archive.edit(p, func(p *point) error { return c.setAttribute(p, attr) }); err != nil {
			return err
		}
	}
	return c.done(http.StatusNoContent, c.link("points", c.args[0], "attributes", name))
}

func (c *call) setAttribute(p *point, attr attribute) error {
	if attr.name == "DigitalSet" {
		var setName string
		if json.Unmarshal(c.body, &setName) != nil {
			return badRequest("The request body must be the name of a digital set, in quotes.")
		}
		return c.archive.useExistingSet(p, setName)
	}
	if err := attr.setJSON(p, c.body); err != nil {
		return err
	}
	if typical := typicalValue.get(p).(float64); attr.name == typicalValue.name && (typical < p.zero || typical > p.zero+p.span) {
		return badRequest("The typical value must lie between %v and %v.", p.zero, p.zero+p.span)
	}
	return nil
}

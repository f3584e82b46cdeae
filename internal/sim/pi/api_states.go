package pi

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
)

// setPathForm matches what follows the archive's name in the path of a digital set or state.
var setPathForm = regexp.MustCompile(`(?is)^StateSets\[([^\]]+)\](?:\\(.+))?$`)

func (a *archive) setPath(set *stateSet) string { return a.path() + `\StateSets[` + set.name + `]` }

func (a *archive) statePath(set *stateSet, code int) string {
	return a.setPath(set) + `\` + set.states[code]
}

// findState resolves the route's WebID or the path parameter. The code means nothing for a set.
func (c *call) findState(kind objectKind) (set *stateSet, code int, err error) {
	a, id := c.archive, webID{form: 'P', path: c.param("path")}
	if len(c.args) > 0 {
		if id, err = kind.decode(c.args[0]); err != nil {
			return nil, 0, err
		}
	}
	if id.numbered(a.guid) {
		set = a.findSet(func(s *stateSet) bool { return s.number == int(id.local[0]) })
		if code = int(id.local[len(id.local)-1]); set != nil && (kind == stateSetKind || set.has(code)) {
			return set, code, nil
		}
	}
	rest, ours := a.below(id.path)
	if parts := setPathForm.FindStringSubmatch(rest); ours && parts != nil {
		set = a.setNamed(parts[1])
		code, named := set.code(parts[2])
		if (kind == stateKind && named) || (kind == stateSetKind && set != nil && parts[2] == "") {
			return set, code, nil
		}
	}
	return nil, 0, notFound("Digital set or state not found.")
}

func onSet(handle func(*call, *stateSet) error) func(*call) error {
	return func(c *call) error {
		set, _, err := c.findState(stateSetKind)
		if err != nil {
			return err
		}
		return handle(c, set)
	}
}

func onState(handle func(*call, *stateSet, int) error) func(*call) error {
	return func(c *call) error {
		set, code, err := c.findState(stateKind)
		if err != nil {
			return err
		}
		return handle(c, set, code)
	}
}

func (c *call) setID(set *stateSet) string {
	return stateSetKind.encode(c.form, c.archive.guid, c.archive.setPath(set), int32(set.number))
}

func (c *call) stateID(set *stateSet, code int) string {
	return stateKind.encode(c.form, c.archive.guid, c.archive.statePath(set, code), int32(set.number), int32(code))
}

func (c *call) setObject(set *stateSet) object {
	id := c.setID(set)
	return object{
		{"WebId", id}, {"Id", guidOf(c.archive.name + "/" + strconv.Itoa(set.number)).String()},
		{"Name", set.name}, {"Description", ""}, {"Path", c.archive.setPath(set)},
		{"Links", object{
			{"Self", c.link("enumerationsets", id)},
			{"DataServer", c.link("dataservers", c.dataServerID(c.form))},
			{"Values", c.link("enumerationsets", id, "enumerationvalues")},
		}},
	}
}

func (c *call) stateObject(set *stateSet, code int) object {
	id := c.stateID(set, code)
	return object{
		{"WebId", id}, {"Name", set.states[code]}, {"Description", ""}, {"Value", code}, {"Path", c.archive.statePath(set, code)},
		{"Links", object{{"Self", c.link("enumerationvalues", id)}, {"EnumerationSet", c.link("enumerationsets", c.setID(set))}}},
	}
}

// decodeName reads the body of a set or state. The archive has no place for a description.
func (c *call) decodeName(name *string, code *int) error {
	keys := map[string]any{"Name": name, "Description": new(string)}
	if code != nil {
		keys["Value"] = code
	}
	return c.decodeBody(keys)
}

func (c *call) listSets() error {
	if err := c.checkDataServer(c.args[0]); err != nil {
		return err
	}
	var list []any
	for _, set := range c.archive.sets {
		list = append(list, c.setObject(set))
	}
	return c.reply(http.StatusOK, items(list))
}

func (c *call) createSet() error {
	var name string
	if err := cmp.Or(c.checkDataServer(c.args[0]), c.decodeName(&name, nil)); err != nil {
		return err
	}
	set, err := c.archive.addSet(name)
	if err != nil {
		return err
	}
	return c.done(http.StatusCreated, c.link("enumerationsets", c.setID(set)))
}

func (c *call) getSet(set *stateSet) error { return c.reply(http.StatusOK, c.setObject(set)) }

func (c *call) patchSet(set *stateSet) error {
	name := set.name
	if err := c.decodeName(&name, nil); err != nil {
		return err
	}
	return cmp.Or(c.archive.nameSet(set, name), c.done(http.StatusNoContent, ""))
}

func (c *call) deleteSet(set *stateSet) error {
	if err := c.archive.deleteSet(set); err != nil {
		return failure(http.StatusConflict, "%v", err)
	}
	return c.done(http.StatusNoContent, "")
}

func (c *call) listStates(set *stateSet) error {
	var list []any
	for code := range set.states {
		if set.has(code) {
			list = append(list, c.stateObject(set, code))
		}
	}
	return c.reply(http.StatusOK, items(list))
}

func (c *call) createState(set *stateSet) error {
	name, code := "", len(set.states)
	if err := c.decodeName(&name, &code); err != nil {
		return err
	}
	if code != len(set.states) {
		return badRequest("States are numbered in order: the next Value in '%s' is %d, not %d.", set.name, len(set.states), code)
	}
	if err := set.setState(code, name); err != nil {
		return err
	}
	return c.done(http.StatusCreated, c.link("enumerationvalues", c.stateID(set, code)))
}

func (c *call) getState(set *stateSet, code int) error {
	return c.reply(http.StatusOK, c.stateObject(set, code))
}

func (c *call) patchState(set *stateSet, code int) error {
	name, newCode := set.states[code], code
	if err := c.decodeName(&name, &newCode); err != nil {
		return err
	}
	if newCode != code {
		return badRequest("The Value of a digital state cannot be changed.")
	}
	return cmp.Or(set.setState(code, name), c.done(http.StatusNoContent, ""))
}

func (c *call) deleteState(set *stateSet, code int) error {
	if code != len(set.states)-1 {
		return failure(http.StatusConflict, "Only the last state of a digital set can be deleted.")
	}
	set.states = set.states[:code]
	return c.done(http.StatusNoContent, "")
}

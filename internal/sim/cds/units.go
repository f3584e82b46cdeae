package cds

type unit struct {
	ID           string `json:"Id"`
	Abbreviation string
	Name         string
}

// units is a small part of the real catalogue.
var units = []unit{
	{"bar", "bar", "bar"},
	{"degree Celsius", "°C", "degree Celsius"},
	{"kilopascal", "kPa", "kilopascal"},
	{"percent", "%", "percent"},
	{"pound-force per square inch", "psi", "pound-force per square inch"},
}

func (c *call) listUnits() (reply, error) {
	return list(c, units, func(u unit) fields { return fields{{"Id", u.ID}, {"Name", u.Name}} })
}

// unit returns what is stored for a unit on a property of that code.
func (c *call) unit(text string, on typeCode) (string, error) {
	if text == "" {
		return "", nil
	}
	if c.quirks[strictInput] && !on.numeric() {
		return "", badRequest("Only a number can have a unit.")
	}
	for _, u := range units {
		if text == u.Abbreviation && c.quirks[unitsByName] {
			return u.Name, nil
		}
		if text == u.Abbreviation || text == u.Name {
			return text, nil
		}
	}
	return "", badRequest("The unit %q is not in the catalogue.", text)
}

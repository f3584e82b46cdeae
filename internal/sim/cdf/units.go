package cdf

import (
	"net/http"
	"slices"
	"strings"
)

// unitSpace holds a node for each unit of the catalogue.
const unitSpace = "cdf_cdm_units"

type unit struct {
	ExternalID string     `json:"externalId"`
	Name       string     `json:"name"`
	LongName   string     `json:"longName"`
	Symbol     string     `json:"symbol"`
	AliasNames []string   `json:"aliasNames"`
	Quantity   string     `json:"quantity"`
	Conversion conversion `json:"conversion"`
}

type conversion struct {
	Multiplier float64 `json:"multiplier"`
	Offset     float64 `json:"offset"`
}

// catalogue stands for the real one, which has hundreds. As there, an alias is unique only within its quantity.
var catalogue = []unit{
	newUnit("temperature:deg_c", conversion{1, 273.15}, "°C", "degC", "deg C", "C"),
	newUnit("temperature:deg_f", conversion{5.0 / 9, 459.67}, "°F", "degF", "deg F", "F"),
	newUnit("temperature:k", conversion{1, 0}, "K", "kelvin"),
	newUnit("pressure:bar", conversion{1e5, 0}, "bar"),
	newUnit("pressure:kilopa", conversion{1e3, 0}, "kPa"),
	newUnit("pressure:psi", conversion{6894.757, 0}, "psi"),
	newUnit("capacitance:farad", conversion{1, 0}, "F", "farad"),
}

func newUnit(externalID string, toBase conversion, aliases ...string) unit {
	quantity, name, _ := strings.Cut(externalID, ":")
	return unit{externalID, strings.ToUpper(name), name, aliases[0], aliases, quantity, toBase}
}

func inCatalogue(externalID string) bool {
	return slices.ContainsFunc(catalogue, func(u unit) bool { return u.ExternalID == externalID })
}

func listUnits(*project, *request) (reply, error) {
	return jsonReply(http.StatusOK, items[unit]{catalogue}), nil
}

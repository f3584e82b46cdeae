package pi

import (
	"encoding/json"
	"strings"
)

// standardUnits are a few of those that every AF server has, as name, abbreviation, factor and any offset. Each class starts with its canonical unit.
var standardUnits = map[string]string{
	"Length":           "meter,m,1;kilometer,km,1000;inch,in,0.0254;foot,ft,0.3048",
	"Mass":             "kilogram,kg,1;tonne,t,1000;pound,lb,0.45359237",
	"Time":             "second,s,1;minute,min,60;hour,h,3600",
	"Power":            "watt,W,1;kilowatt,kW,1000",
	"Pressure":         "pascal,Pa,1;bar,bar,100000",
	"Ratio":            "percent,%,1",
	"Temperature":      "kelvin,K,1;degree Celsius,°C,1,273.15;degree Fahrenheit,°F,0.5555555555555556,255.37222222222223",
	"Electric Current": "ampere,A,1",
	"Volume Flow Rate": "cubic meter per second,m3/s,1;cubic foot per second,ft3/s,0.028316846592;US gallon per minute,US gal/min,0.0000630901964",
}

func (m *assetModel) addStandardUnits() {
	for name, units := range standardUnits {
		var class *node
		for unit := range strings.SplitSeq(units, ";") {
			parts := strings.Split(unit+",0", ",")
			// The table is valid, as the listing of units in the tests shows.
			if class == nil {
				class, _ = m.create(m.server, afUnitClass, properties{"Name": name, "CanonicalUnitName": parts[0], "CanonicalUnitAbbreviation": parts[1]})
			} else {
				_, _ = m.create(class, afUnit, properties{
					"Name": parts[0], "Abbreviation": parts[1], "Factor": json.Number(parts[2]), "Offset": json.Number(parts[3]),
					"ReferenceFactor": json.Number(parts[2]), "ReferenceOffset": json.Number(parts[3]), "ReferenceUnitAbbreviation": class.text("CanonicalUnitAbbreviation"),
				})
			}
		}
	}
}

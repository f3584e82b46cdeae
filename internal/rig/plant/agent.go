package plant

import (
	"net/http"
	"time"
)

// AddAgentStream makes a stream of floats as AVEVA's agent does, with values.
func (n *Namespace) AddAgentStream(id, name string, values map[time.Time]float64) {
	n.t.Helper()
	properties := []object{{"Id": "Timestamp", "IsKey": true, "SdsType": object{"SdsTypeCode": 16}}}
	for property, code := range map[string]int{"Value": 113, "IsQuestionable": 3, "IsSubstituted": 3, "IsAnnotated": 3, "SystemStateCode": 109, "DigitalStateName": 18} {
		properties = append(properties, object{"Id": property, "SdsType": object{"SdsTypeCode": code}})
	}
	var events []object
	for at, value := range values {
		events = append(events, object{"Timestamp": at, "Value": value})
	}
	n.Call(http.MethodPost, "/Types/PI-Float32", object{"Id": "PI-Float32", "SdsTypeCode": 1, "Properties": properties}, nil)
	n.Call(http.MethodPost, "/Streams/"+id, object{"Id": id, "TypeId": "PI-Float32", "Name": name}, nil)
	n.Call(http.MethodPut, "/Streams/"+id+"/Data", events, nil)
}

package spectest

import (
	"encoding/json"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
)

const piNoBody = `{"description":"no body"}`

var piAPI = &vendor{
	name:       "PI Web API",
	file:       "pi-web-api.swagger.json",
	rewrite:    rewritePI,
	parse:      parseSwagger,
	ignoreCase: true,
	nested:     batchParts,
	foreignPaths: map[string]string{
		"/identitymanager/connect/token": "tokens come from AVEVA Identity Manager",
	},
	exceptions: []exception{
		{
			why: "points/search came with 2021 SP3",
			at:  "paths /points/search",
			set: `{"get":{"parameters":[
				{"in":"query","name":"dataServerWebId","type":"string","required":true},
				{"in":"query","name":"query","type":"string"},
				{"in":"query","name":"startIndex","type":"integer"},
				{"in":"query","name":"maxCount","type":"integer"},
				{"in":"query","name":"searchNameAndDescriptor","type":"boolean"},
				{"in":"query","name":"selectedFields","type":"string"},
				{"in":"query","name":"webIdType","type":"string"}],
				"responses":{"200":{"description":"points","schema":{"$ref":"#/definitions/Items[Point]"}}}}}`,
		},
		{
			why: "later releases can set a point attribute, from a bare JSON value",
			at:  "paths /points/{webId}/attributes/{name} put",
			set: `{"consumes":["application/json"],"parameters":[
				{"in":"body","name":"value","required":true,"schema":{"type":"object"}},
				{"in":"query","name":"webIdType","type":"string"}],
				"responses":{"204":` + piNoBody + `}}`,
		},
		{
			why: "later releases filter points by source",
			at:  "paths /dataservers/{webId}/points get parameters +",
			set: `{"in":"query","name":"sourceFilter","type":"string"}`,
		},
		{
			why: "the documentation gives 202 and 204 for every write of values",
			at:  "paths /streams/{webId}/recorded|/streamsets/recorded|/streamsets/value post responses 202|204",
			set: piNoBody,
		},
		{
			why: "a class's units are a list, which the file types as one unit",
			at:  "definitions Unit properties Items",
			set: `{"type":"array","items":{"$ref":"#/definitions/Unit"}}`,
		},
		{
			why: "a table's cell can be empty",
			at:  "definitions TableData properties Rows items additionalProperties nullable",
			set: `true`,
		},
		{
			why: "a stream of a set can fail alone",
			at:  "definitions StreamValues|StreamValue properties Errors",
			set: `{"type":"array","items":{"$ref":"#/definitions/PropertyError"}}`,
		},
		{
			why: "real servers put empty Links on a stream's recorded values",
			at:  "definitions ExtendedTimedValues properties Links",
			set: `{"$ref":"#/definitions/PaginationLinks"}`,
		},
		{
			why: "any reply can fail after it has started streaming",
			at:  "definitions * properties WebException",
			set: `{"$ref":"#/definitions/WebException"}`,
		},
		{
			why: "the listed statuses lack 429, which occurs inside a batch",
			at:  "definitions Response|Substatus|WebException properties Status|Substatus|StatusCode enum +",
			set: `429`,
		},
		{
			why: "any call can be refused, throttled or fail, with Errors or with Message",
			at:  "paths * * responses 400|401|403|404|405|409|410|413|414|415|429|500|501|502|503|504",
			set: `{"description":"failure","schema":{"type":"object","properties":{
				"Errors":{"type":"array","items":{"type":"string"}},"Message":{"type":"string"}}}}`,
		},
	},
}

// rewritePI lets a bare "object" be any JSON value. It is .NET's object, the
// type of every Value.
func rewritePI(object map[string]any) {
	if object["type"] == "object" && object["properties"] == nil && object["additionalProperties"] == nil {
		delete(object, "type")
		object["x-nullable"] = true
	}
}

func parseSwagger(data []byte) (*openapi3.T, error) {
	var swagger openapi2.T
	if err := json.Unmarshal(data, &swagger); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3(&swagger)
}

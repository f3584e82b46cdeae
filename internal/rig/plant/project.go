package plant

import (
	"encoding/json"
	"net/http"
	"net/url"
)

// Series is a time series in the form of CDF's API. Nothing here is shared with the connector.
type Series struct {
	ExternalID  string            `json:"externalId"`
	Name        string            `json:"name,omitzero"`
	Description string            `json:"description,omitzero"`
	Unit        string            `json:"unit,omitzero"`
	IsString    bool              `json:"isString,omitzero"`
	Metadata    map[string]string `json:"metadata,omitzero"`
}

// Datapoint is one value of a Series.
type Datapoint struct {
	Timestamp int64
	// Value is a float64, a string, or nil.
	Value  any
	Status struct{ Code uint32 }
}

type object = map[string]any

func (p *Plant) post(path string, body object, reply any) {
	p.t.Helper()
	p.Call("/timeseries"+path, body, reply)
}

// Call posts to a path of the project, as another client of CDF would.
func (p *Plant) Call(path string, body map[string]any, reply any) {
	p.t.Helper()
	token := bearer(p.t, p.CDF, "/token", url.Values{"client_secret": {p.clientSecret}, "scope": {p.Destination.URL + "/.default"}})
	call(p.t, p.CDF, http.MethodPost, "/api/v1/projects/"+ProjectName+path, token, body, reply)
}

// RotateClientSecret changes the secret that CDF accepts.
func (p *Plant) RotateClientSecret(secret string) {
	p.CDF.SetClientSecret(secret)
	p.clientSecret = secret
}

// Series returns the project's time series, by external id.
func (p *Plant) Series() map[string]Series {
	p.t.Helper()
	all := map[string]Series{}
	for query := (object{"limit": 1000}); query["cursor"] != ""; {
		var page struct {
			Items      []Series
			NextCursor string
		}
		p.post("/list", query, &page)
		for _, s := range page.Items {
			all[s.ExternalID] = s
		}
		query["cursor"] = page.NextCursor
	}
	return all
}

// WantKeys fails the test unless the project has exactly these external ids, given in order.
func (p *Plant) WantKeys(want ...string) {
	p.t.Helper()
	Equal(p.t, "destination tags", Project{p}.Keys(), want)
}

// lastTime is the last millisecond that CDF can hold. Without an end, a read stops at now.
const lastTime = 4102444799999

// Datapoints returns all of a series' values, oldest first, whatever their status.
func (p *Plant) Datapoints(externalID string) []Datapoint {
	p.t.Helper()
	return p.datapoints("externalId", externalID)
}

func (p *Plant) datapoints(by string, id any) (all []Datapoint) {
	p.t.Helper()
	item := object{by: id, "start": 0, "end": lastTime, "limit": 100_000, "includeStatus": true, "ignoreBadDataPoints": false, "treatUncertainAsBad": false}
	for item["cursor"] != "" {
		var reply struct {
			Items [1]struct {
				Datapoints []Datapoint
				NextCursor string
			}
		}
		p.post("/data/list", object{"items": []object{item}}, &reply)
		all, item["cursor"] = append(all, reply.Items[0].Datapoints...), reply.Items[0].NextCursor
	}
	return all
}

// CreateSeries makes time series that tagsync knows nothing of.
func (p *Plant) CreateSeries(all ...Series) {
	p.t.Helper()
	p.post("", object{"items": all}, new(any))
}

// EditSeries applies an update in CDF's form, such as {"unit": {"set": "kg"}}.
func (p *Plant) EditSeries(externalID, update string) {
	p.t.Helper()
	p.post("/update", object{"items": []object{{"externalId": externalID, "update": json.RawMessage(update)}}}, new(any))
}

// DeleteSeries deletes a time series with its values.
func (p *Plant) DeleteSeries(externalID string) {
	p.t.Helper()
	p.post("/delete", object{"items": []object{{"externalId": externalID}}}, new(any))
}

// WriteValue adds or overwrites one value.
func (p *Plant) WriteValue(externalID string, timestamp int64, value float64) {
	p.t.Helper()
	p.post("/data", object{"items": []object{{"externalId": externalID, "datapoints": []object{{"timestamp": timestamp, "value": value}}}}}, new(any))
}

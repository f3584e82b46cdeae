package api

import "github.com/tagsync/terraform-provider-tagsync/runtime/series"

// RouteAssets is the API path that explores an AF hierarchy.
const RouteAssets = "/v1/asset-searches"

// AssetFilter selects the attributes that fit all its fields.
type AssetFilter struct {
	Path              string  `json:"path" doc:"An AF database or an element, which is searched with all that is below it. In HCL each backslash is doubled."`
	ElementName       *string `json:"element_name,omitzero" doc:"A mask for the element's whole name, ignoring case. Default: any."`
	Template          *string `json:"template,omitzero" doc:"The name of the element's template, or of one that it is derived from. Default: any."`
	Category          *string `json:"category,omitzero" doc:"The name of a category that the element has, itself or from its template. Default: any."`
	AttributeName     *string `json:"attribute_name,omitzero" doc:"A mask for the attribute's name. A nested one also fits by its path below the element, such as Flow|Limit. Default: any."`
	AttributeCategory *string `json:"attribute_category,omitzero" doc:"The name of a category that the attribute has. Default: any."`
}

// validate takes the fewest names that the path must have.
func (f AssetFilter) validate(p *Problems, at Path, depth int) {
	p.checkAssetPath(at.At("path"), f.Path, depth)
	p.checkMask(at.At("element_name"), f.ElementName)
	p.checkMask(at.At("attribute_name"), f.AttributeName)
	p.checkRequired(at.At("template"), Or(f.Template, "any"))
	p.checkRequired(at.At("category"), Or(f.Category, "any"))
	p.checkRequired(at.At("attribute_category"), Or(f.AttributeCategory, "any"))
}

// The lengths of the paths of an AF server and of a database.
const (
	serverDepth   = 1
	databaseDepth = 2
)

func (p *Problems) checkAssetPath(at Path, text string, depth int) {
	p.checkLength(at, text, 4000)
	if path, err := series.ParseAssetPath(text); err != nil {
		p.Add(at, "%q is not an AF path: %v", text, err)
	} else if len(path) < depth {
		p.Add(at, "%s names only a server; add the database", path)
	}
}

// AssetSearch explores an AF hierarchy.
type AssetSearch struct {
	Source string `json:"source" doc:"The name of the PI endpoint to read."`
	AssetFilter
	Depth          *int  `json:"depth,omitzero" doc:"How many levels below path to list: 1 for its children. Default: all."`
	WithAttributes *bool `json:"with_attributes,omitzero" doc:"Lists each element's attributes, with their values and tags. Default: true if an attribute filter is set, which also leaves out the elements that have no such attribute."`
	RowLimit
}

// FiltersAttributes reports whether only some attributes fit.
func (f AssetFilter) FiltersAttributes() bool {
	return f.AttributeName != nil || f.AttributeCategory != nil
}

// Validate finds the mistakes that need no connection to see.
func (s AssetSearch) Validate() Problems {
	p := s.RowLimit.Validate()
	p.checkName(Path{"source"}, s.Source)
	s.validate(&p, nil, serverDepth)
	checkRange(&p, Path{"depth"}, s.Depth, 0, 1000)
	return p
}

// AssetRequest is an AssetSearch with the planned settings to use in place of stored ones.
type AssetRequest struct {
	Search    AssetSearch     `json:"search"`
	Endpoints []EndpointCheck `json:"endpoints,omitzero"`
}

// Assets is what an AssetSearch found.
type Assets struct {
	Databases  []string          `json:"databases" doc:"The names of the AF server's databases. A path that names only the server gives just these."`
	Templates  []string          `json:"templates" doc:"The names of the database's templates."`
	Total      int               `json:"total" doc:"The number of elements that fit."`
	Truncated  bool              `json:"truncated" doc:"Whether limit has cut the lists."`
	Elements   []Element         `json:"elements" doc:"The elements that fit, each once, sorted by path."`
	Tags       []string          `json:"tags" doc:"The source's tags that the listed attributes resolve to, each once, sorted."`
	Unresolved map[string]string `json:"unresolved" doc:"The paths of the listed attributes that name a point which the source does not have, each with the reason."`
}

// Element is an AF element.
type Element struct {
	Name        string             `json:"name" doc:"The element's name."`
	Path        string             `json:"path" doc:"Its primary path."`
	Parent      string             `json:"parent" doc:"The path of its parent."`
	Description string             `json:"description" doc:"Its description."`
	Template    string             `json:"template" doc:"The name of its template, or empty."`
	Categories  []string           `json:"categories" doc:"Its categories, with those of its template."`
	Attributes  []ElementAttribute `json:"attributes" doc:"Its attributes that fit, nested ones too, if with_attributes is on."`
}

// ElementAttribute is an AF attribute.
type ElementAttribute struct {
	Name          string   `json:"name" doc:"The attribute's name."`
	Path          string   `json:"path" doc:"Its whole path."`
	Description   string   `json:"description" doc:"Its description."`
	Type          string   `json:"type" doc:"Its value type, such as Double."`
	Unit          string   `json:"unit" doc:"The name of its unit, or empty."`
	DataReference string   `json:"data_reference" doc:"Its data reference, such as PI Point. Empty for a static value."`
	ConfigString  string   `json:"config_string" doc:"The data reference's settings. Those of a point have their substitution parameters filled in."`
	Value         string   `json:"value" doc:"A static value as JSON, for jsondecode, and an enumeration's as its number. Otherwise empty."`
	Tags          []string `json:"tags" doc:"The source's tags that it resolves to."`
}

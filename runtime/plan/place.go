package plan

// Place says where and when a change to an object in a hierarchy acts.
type Place struct {
	// Step orders the changes. Those of one step do not depend on each other.
	Step int `json:"step"`
	// Under is the parent that the object belongs under, and From the one that it leaves.
	Under Handle `json:"under,omitzero"`
	From  Handle `json:"from,omitzero"`
	// Self is set for an object that its template makes, and that is only given its own settings.
	Self Handle `json:"self,omitzero"`
	// Links are the objects that it refers to by id.
	Links []Handle `json:"links,omitzero"`
	// Replaces is the destination id in the pair that a creation renews, as its object is gone.
	Replaces string `json:"replaces,omitzero"`
	// Aside says that it first takes a passing name, as another object needs its own.
	Aside bool `json:"aside,omitzero"`
	// AsideAs replaces the passing name, for an attribute that a template of that name is to take over.
	AsideAs string `json:"aside_as,omitzero"`
	// Implied says that it is found by its place, and has no stored pair.
	Implied bool `json:"implied,omitzero"`
	// ConfigItem says how an attribute's value is written.
	ConfigItem bool `json:"config_item,omitzero"`
}

// Handle names a destination object. Where the same run is to create that, only SourceID is known.
type Handle struct {
	Kind     Kind   `json:"kind"`
	ID       string `json:"id,omitzero"`
	SourceID string `json:"source_id,omitzero"`
	// Within, if set, leads from there to an attribute.
	Within string `json:"within,omitzero"`
}

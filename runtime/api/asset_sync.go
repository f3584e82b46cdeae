package api

import (
	"strconv"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// KindAssetSync is the kind of AssetSync.
const KindAssetSync Kind = "asset_sync"

// KindObject stands in an AuditFilter for every kind that an asset sync writes, such as an element.
const KindObject Kind = "object"

// The API paths that preview and run an asset sync.
const (
	RouteAssetPreview = "/v1/asset-previews"
	RouteAssetRun     = "/v1/asset-runs"
)

// AssetSync says which part of an AF model to replicate, where to, and what may be written.
type AssetSync struct {
	Name            string   `json:"name" doc:"Unique among the runtime's asset syncs, ignoring case. A rename keeps the pairs."`
	Description     *string  `json:"description,omitzero" doc:"Free text. Default: none."`
	Source          string   `json:"source" doc:"The name of the PI endpoint to read. Refer to its resource, so that Terraform plans that first."`
	Destination     string   `json:"destination" doc:"The name of the endpoint to write. Refer to its resource, so that Terraform plans that first."`
	SourcePath      string   `json:"source_path" doc:"An AF database, whose top elements go under destination_path, or an element, which goes there itself with all that is below it. In HCL each backslash is doubled."`
	DestinationPath string   `json:"destination_path" doc:"What to put it under, which is created if it is missing: on PI an AF database or element, and on CDF and CDS one or more names, with backslashes between them. After a change the model is copied anew, and the old copy stays."`
	Patterns        []string `json:"patterns,omitzero" doc:"The patterns whose pairs give the destination's tag for each point that an attribute names; one for each source archive. The first to have a pair wins. Refer to their resources. Default: none, so attributes keep pointing at the source, and on CDF and CDS no tag is linked."`

	InstalledPlugIns []string `json:"installed_plug_ins,omitzero" doc:"The custom data references that the destination has, which PI Web API cannot tell. A plan stops if the source uses any other. Default: none."`
	EventFramesFrom  *string  `json:"event_frames_from,omitzero" doc:"Also copies the event frames that had not ended by this time, in RFC 3339. Default: none are copied."`
	DeleteRemoved    *string  `json:"delete_removed,omitzero" doc:"When an object that this sync created is deleted, once the source no longer has it: never, manual (by an apply or tagsync sync) or auto (by the schedule too). Default: never, so it is only reported, as an orphan."`
	OwnsDefinitions  *bool    `json:"owns_definitions,omitzero" doc:"Lets this sync edit templates, tables, enumeration sets, categories and units that it did not create, or that elements outside destination_path use. Set it for at most one of the sites that share a database. Default: false, so a difference in those is a conflict."`
	Policies
}

// AssetSyncStatus is what the runtime adds to an AssetSync.
type AssetSyncStatus struct {
	Counts    Counts       `json:"counts" doc:"How the objects stand: from this plan when there is something to do, else after the last run. An attribute that only follows its template is not counted."`
	Changes   AssetChanges `json:"changes" doc:"Exactly what this apply will do, by the objects' paths at the source. A refresh empties it."`
	PlugIns   []string     `json:"plug_ins" doc:"The data reference plug-ins that the copied part of the source uses."`
	LastRunAt string       `json:"last_run_at" doc:"When the sync last ran, by an apply or its schedule, in RFC 3339."`
}

// AssetChanges is Changes with what only an asset sync does.
type AssetChanges struct {
	Changes
	Deletions
}

// Deletions sums up the objects to delete.
type Deletions struct {
	DeleteCount int               `json:"delete_count" doc:"The number of destination objects to delete."`
	Delete      map[string]string `json:"delete" doc:"Paths that the source no longer has, each with the destination object to delete, up to preview_limit."`
}

// AssetFacts is what the preview of an asset sync has beyond a pattern's.
type AssetFacts struct {
	Deletions
	PlugIns []string `json:"plug_ins"`
}

// AddDeletion counts a change, and names up to limit in all.
func (d *Deletions) AddDeletion(c *plan.Change, limit int) {
	tally(&d.DeleteCount, d.Delete, c.Name, c.Key, limit)
}

// AssetPreviewRequest asks what an asset sync would do now. Its other fields are as in PreviewRequest.
type AssetPreviewRequest struct {
	Sync      AssetSync       `json:"sync"`
	Stored    string          `json:"stored,omitzero"`
	Endpoints []EndpointCheck `json:"endpoints,omitzero"`
	// Patterns are those that the same plan creates or changes, whose pairs are taken as they will be.
	Patterns []PlannedPattern `json:"patterns,omitzero"`
	Pin      *Pin             `json:"pin,omitzero"`
}

// PlannedPattern is a pattern with the changes that are about to be applied.
type PlannedPattern struct {
	Name        string `json:"name"`
	Stored      string `json:"stored,omitzero"`
	Source      string `json:"source"`
	Destination string `json:"destination"`
	Digest      string `json:"digest,omitzero"`
}

// Kind implements Spec.
func (AssetSync) Kind() Kind { return KindAssetSync }

// ResourceName implements Spec.
func (s AssetSync) ResourceName() string { return s.Name }

// Validate implements Spec.
func (s AssetSync) Validate() (p Problems) {
	p.checkName(Path{"name"}, s.Name)
	p.checkName(Path{"source"}, s.Source)
	p.checkName(Path{"destination"}, s.Destination)
	p.checkAssetPath(Path{"source_path"}, s.SourcePath, databaseDepth)
	p.checkAssetPath(Path{"destination_path"}, s.rooted(), serverDepth)
	for i, name := range s.Patterns {
		p.checkName(Path{"patterns", strconv.Itoa(i)}, name)
	}
	if s.EventFramesFrom != nil && s.FramesFrom().Unix() < 0 {
		p.Add(Path{"event_frames_from"}, `%q is not a fixed time since 1970; use RFC 3339, such as "2024-01-01T00:00:00Z"`, *s.EventFramesFrom)
	}
	p.checkOneOf(Path{"delete_removed"}, s.DeleteRemoved, Never, Manual, Auto)
	s.validate(&p)
	return p
}

func (s AssetSync) rooted() string {
	return `\\` + strings.TrimPrefix(strings.TrimSpace(s.DestinationPath), `\\`)
}

// PlainPath returns the names in DestinationPath, for a destination that has no AF.
func (s AssetSync) PlainPath() []string {
	path, _ := series.ParseAssetPath(s.rooted()) // Validate has checked it
	return path
}

// ValidateFor finds the mistakes that depend on the kind of destination.
func (s AssetSync) ValidateFor(destination Endpoint) (p Problems) {
	if destination.PI != nil {
		p.checkAssetPath(Path{"destination_path"}, s.DestinationPath, databaseDepth)
	} else if s.EventFramesFrom != nil {
		p.Add(Path{"event_frames_from"}, "event frames are copied only to PI, and %q is a %s endpoint; remove it", destination.Name, destination.Type())
	}
	return p
}

// FramesFrom is zero if no event frames are copied.
func (s AssetSync) FramesFrom() time.Time {
	from, _ := time.Parse(time.RFC3339, Or(s.EventFramesFrom, "")) // Validate has checked it
	return from
}

// LacksPlugIn reports whether err is that of a plan which met an undeclared data reference.
func LacksPlugIn(err error) bool {
	return Is(err, Invalid) && AsError(err).Problems[0].Path.String() == "installed_plug_ins"
}

// Deletes reports whether a run may delete.
func (s AssetSync) Deletes(t Trigger) bool { return t.allows(Or(s.DeleteRemoved, Never)) }

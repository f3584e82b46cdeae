package connector

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Assets reads the Asset Framework.
type Assets interface {
	// ReadAssets returns all that the query asks for, or an error. A database or branch that does
	// not exist is no error. Of a path that names only a server, it lists the databases.
	ReadAssets(ctx context.Context, query AssetQuery) (series.AssetModel, error)
}

// AssetQuery asks for the elements at and below a path, and the database's templates and categories.
type AssetQuery struct {
	Path series.AssetPath
	// Attributes adds the elements' attributes, and Values those of the static ones.
	Attributes, Values bool
	// Definitions adds units, enumeration sets, and tables with their rows.
	Definitions bool
	// FramesFrom, if set, adds the database's event frames that had not ended by then.
	FramesFrom time.Time
	// Thorough asks each element for its attributes, instead of trusting the bulk lists. It is for confirming an absence.
	Thorough bool
}

// AssetDestination is a destination that holds an asset model. An error that a write
// returns concerns the whole endpoint, and any part of the work may have been done.
type AssetDestination interface {
	Assets
	// CreateAssets must not be repeated blindly. An Outcome has an ID if the asset was made, even if not all its fields were written.
	CreateAssets(ctx context.Context, writes []AssetWrite) ([]Outcome, error)
	// UpdateAssets writes the given fields, and moves an asset whose From is set. It touches nothing else.
	UpdateAssets(ctx context.Context, writes []AssetWrite) ([]Outcome, error)
	// DeleteAssets refuses an element that has children. One that is already gone counts as deleted.
	DeleteAssets(ctx context.Context, writes []AssetWrite) ([]Outcome, error)
}

// ErrUnsure in an Outcome says that the asset may have been made nevertheless.
var ErrUnsure = errors.New("it may or may not have been made")

// AssetWrite is a write to one asset.
type AssetWrite struct {
	AssetRef
	// Parent is where it belongs, and From where it is now, if that differs.
	Parent, From AssetRef
	// Fields has the name among them. An ElementLink has its element in series.FieldElements.
	Fields map[string]string
	// ConfigItem says that an attribute is a configuration item, whose value is written otherwise.
	ConfigItem bool
}

// AssetRef names an asset of a destination.
type AssetRef struct {
	Kind series.AssetKind
	ID   string
	// Within, if set, leads from there to an attribute, whose id is not known as its template makes it.
	Within string
}

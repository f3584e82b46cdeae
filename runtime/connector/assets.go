package connector

import (
	"context"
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

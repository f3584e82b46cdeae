package pi

import (
	"fmt"
	"sync/atomic"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// bytesPerAsset is about what an object takes in memory, so each such length of its texts counts as one more.
const bytesPerAsset = 1000

// assetRoom counts the objects that a reading holds, against a limit.
type assetRoom struct {
	limit int
	used  atomic.Int64
}

// expect fails if so many more would not fit.
func (r *assetRoom) expect(objects int) error {
	if int(r.used.Load())+objects > r.limit {
		return fmt.Errorf("it has more than %s, the most that tagsync reads at once; name its branches one by one, or fewer event frames", api.Count(r.limit, "object"))
	}
	return nil
}

func (r *assetRoom) take(objects int) error {
	r.used.Add(int64(objects))
	return r.expect(0)
}

func (r *assetRoom) give(objects int) { r.used.Add(-int64(objects)) }

func weigh(entries []entry) (objects int) {
	for _, e := range entries {
		size := len(e.ID) + len(e.Name) + len(e.Path)
		for _, text := range e.Fields {
			size += len(text)
		}
		for _, path := range e.paths {
			size += len(path)
		}
		objects += 1 + size/bytesPerAsset
	}
	return objects
}

// templatedAttributes returns how many attributes the elements have from their templates, which is known before any is read.
func templatedAttributes(elements []*series.Asset) (total int) {
	counts := map[*series.Asset]int{}
	for _, element := range elements {
		if _, known := counts[element.Template]; !known {
			// A derived template can override an attribute of its base.
			names := map[string]bool{}
			for _, template := range element.Lineage() {
				for a := range template.All() {
					if a.Kind == series.AttributeTemplate {
						names[series.Fold(a.Within())] = true
					}
				}
			}
			counts[element.Template] = len(names)
		}
		total += counts[element.Template]
	}
	return total
}

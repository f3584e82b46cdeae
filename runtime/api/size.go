package api

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// The limits on a request. The security guide states them all.
const (
	// MaxRequestBytes leaves room for a fixed list of MaxNames tags.
	MaxRequestBytes = 64 << 20
	MaxNames        = 1_000_000

	mostMaskEntries = 100_000
	// Each mask with a wildcard becomes a program of some forty times its size, which every tag is run through.
	mostMasks     = 10_000
	mostMaskBytes = 1 << 20

	mostProblems   = 100
	longestProblem = 4000
)

// RequestTooLarge is the refusal of a request with more than so many of something.
func RequestTooLarge(most int, unit string) *Error {
	return Errorf(TooLarge, nil, "the request has more than %s %s; select tags by queries instead of lists, or split the resource", humanize.Comma(int64(most)), unit)
}

// checkCount reports whether a list is short enough for its entries to be looked at.
func (p *Problems) checkCount(at Path, count, most int, unit string) bool {
	if count > most {
		p.Add(at, "it has %s %s; use at most %s, with wider masks or in several resources", humanize.Comma(int64(count)), unit, humanize.Comma(int64(most)))
	}
	return count <= most
}

// checkMaskLoad reports whether a list's masks are few and short enough to be compiled.
func (p *Problems) checkMaskLoad(at Path, masks []string) bool {
	var wild, bytes int
	for _, mask := range masks {
		if strings.ContainsAny(mask, `*?[\`) {
			wild, bytes = wild+1, bytes+len(mask)
		}
	}
	return p.checkCount(at, len(masks), mostMaskEntries, "entries") &&
		p.checkCount(at, wild, mostMasks, "masks with wildcards") && p.checkCount(at, bytes, mostMaskBytes, "bytes of masks with wildcards")
}

// checkSelectionSize reports whether a pattern's lists are within their limits.
func (p *Problems) checkSelectionSize(s Pattern) bool {
	var masks []string
	for _, q := range s.Queries {
		for _, mask := range []*string{q.NameMask, q.PointType, q.PointClass, q.PointSource, q.InstrumentTag, q.Description} {
			if mask != nil {
				masks = append(masks, *mask)
			}
		}
	}
	return p.checkCount(Path{"tags"}, len(s.Tags), MaxNames, "names") && p.checkCount(Path{"web_ids"}, len(s.WebIDs), MaxNames, "WebIDs") &&
		p.checkCount(Path{"queries"}, len(s.Queries), mostMasks, "queries") && p.checkMaskLoad(Path{"queries"}, masks)
}

// readable cuts the problems to what a person would read. A long one keeps its end, where the advice is.
func (p Problems) readable() Problems {
	shown := make(Problems, min(len(p), mostProblems))
	copy(shown, p)
	for i := range shown {
		if text := shown[i].Message; len(text) > longestProblem {
			const kept = 500
			shown[i].Message = mapping.CutBytes(text, kept) + "…" + strings.ToValidUTF8(text[len(text)-kept:], "")
		}
	}
	if more := len(p) - len(shown); more > 0 {
		shown.Add(nil, "and %s more problems; fix these to see them", humanize.Comma(int64(more)))
	}
	return shown
}

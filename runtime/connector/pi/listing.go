package pi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unique"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	// pointsPerPage is the default, and also where points/search cuts a page without saying so.
	pointsPerPage = 1000
	// largestPage keeps a reply near 10 MB.
	largestPage = 50_000
)

// listing is a route that returns points in pages.
type listing struct {
	*Source
	archive series.Archive
	// route ends in its query.
	route string
	size  int
}

// tags reads pages in ever wider waves, since no reply tells how many there are.
func (l listing) tags(ctx context.Context, name series.Mask) ([]series.Tag, error) {
	first, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	var kept [][]series.Tag
	seen, repeats := pointSet{}, 0
	unwanted := func(tag series.Tag) bool {
		// Pages shift as points come and go, so one can repeat.
		if _, number, _ := tag.ID.Parts(); !seen.add(number) {
			repeats++
			return true
		}
		repeats = 0
		return !name.Match(tag.Name)
	}
	for wave, next := [][]series.Tag{first}, l.size; ; {
		for _, page := range wave {
			kept = append(kept, trimmed(slices.DeleteFunc(page, unwanted)))
			if len(page) < l.size {
				return slices.Concat(kept...), nil
			}
		}
		if repeats >= pointsPerPage {
			return nil, fmt.Errorf("%w: every page of points is the same", errMalformed)
		}
		starts := make([]int, min(2*len(wave), l.http.Limiter().Concurrency()))
		for i := range starts {
			starts[i], next = next, next+l.size
		}
		wave, err = connector.InChunks(ctx, starts, 1, len(starts), func(ctx context.Context, start []int) ([][]series.Tag, error) {
			page, err := l.page(ctx, start[0], l.size)
			return [][]series.Tag{page}, err
		})
		if err != nil {
			return nil, err
		}
	}
}

// trimmed lets go of the room that a filter has emptied.
func trimmed(page []series.Tag) []series.Tag {
	if len(page) < cap(page)/2 {
		return append([]series.Tag(nil), page...)
	}
	return page
}

// open reads the first page, and lowers the size to what the server allows.
// Sites lower the cap on items, and it shows only as a 400 that a page of one does not get.
func (l *listing) open(ctx context.Context) ([]series.Tag, error) {
	for probed := false; ; l.size, probed = l.size/2, true {
		page, err := l.page(ctx, 0, l.size)
		if transport.StatusOf(err) != http.StatusBadRequest || l.size == 1 {
			return page, err
		}
		if !probed {
			if _, err := l.page(ctx, 0, 1); err != nil {
				return nil, err
			}
		}
	}
}

func (l listing) page(ctx context.Context, start, count int) (tags []series.Tag, err error) {
	route := fmt.Sprintf("%s&maxCount=%d&%s&startIndex=%d", l.route, count, selecting(pointFields("Items.")), start)
	err = l.http.Do(ctx, l.request(http.MethodGet, route), func(reply transport.Reply) error {
		return decodeItems(reply, func(d *jx.Decoder) error {
			var p point
			if err := d.ObjBytes(p.decodeField); err != nil {
				return err
			}
			if tags == nil {
				tags = make([]series.Tag, 0, count)
			}
			tag, err := p.tag(l.archive)
			tags = append(tags, tag)
			return err
		})
	})
	return tags, err
}

// decodeItems hands each of a reply's Items to item in one pass, unless the reply reports a failure.
func decodeItems(reply transport.Reply, item func(*jx.Decoder) error) error {
	if !reply.OK() {
		return replyError(reply)
	}
	unlisted := errNoItems
	err := (&eventDecoder{reply: reply}).streams(func(d *jx.Decoder) error {
		unlisted = nil
		return d.Arr(item)
	})
	return cmp.Or(err, unlisted)
}

func (p *point) decodeField(d *jx.Decoder, key []byte) (err error) {
	if d.Next() == jx.Null {
		return d.Null()
	}
	switch string(key) {
	case "Id":
		p.ID, err = d.Int32()
	case "Name":
		p.Name, err = ownText(d)
	case "Descriptor":
		p.Descriptor, err = ownText(d)
	case "PointClass":
		p.PointClass, err = sharedText(d)
	case "PointType":
		var text string
		text, err = sharedText(d)
		p.PointType = series.Type(text)
	case "DigitalSetName":
		p.DigitalSetName, err = sharedText(d)
	case "EngineeringUnits":
		p.EngineeringUnits, err = sharedText(d)
	case "Zero":
		p.Zero, err = d.Float64()
	case "Span":
		p.Span, err = d.Float64()
	case "Step":
		p.Step, err = d.Bool()
	case "Future":
		p.Future, err = d.Bool()
	case "DisplayDigits":
		p.DisplayDigits, err = d.Int8()
	default:
		err = d.Skip()
	}
	return err
}

func ownText(d *jx.Decoder) (string, error) {
	raw, err := d.StrBytes()
	return validText(raw), err
}

// sharedText is for the texts that many points have in common.
func sharedText(d *jx.Decoder) (string, error) {
	raw, err := d.StrBytes()
	return strings.ToValidUTF8(unique.Make(string(raw)).Value(), "\uFFFD"), err
}

// pointSet holds point ids. They are mostly consecutive, so each takes about a bit.
type pointSet map[int32]uint64

// add reports whether the id is new.
func (s pointSet) add(id int32) bool {
	word, bit := s[id>>6], uint64(1)<<(id&63)
	s[id>>6] = word | bit
	return word&bit == 0
}

package pi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// subscription is the points of one channel.
type subscription struct {
	points []connector.Point
	// places finds a point by its pointKey.
	places  map[string]int
	receive func(point int, events series.Column)
}

func newSubscription(points []connector.Point, receive func(int, series.Column)) *subscription {
	places := make(map[string]int, len(points))
	for i, p := range points {
		places[pointKey(pointWebID(p.ID))] = i
	}
	return &subscription{points, places, receive}
}

// ReserveChannel implements connector.Feed.
func (s *Source) ReserveChannel() (release func(), ok bool) { return s.http.Limiter().ReserveChannel() }

// Listen implements connector.Feed.
func (s *Source) Listen(ctx context.Context, points []connector.Point, opened func(), receive func(point int, events series.Column)) error {
	socket, err := s.openChannel(ctx, points)
	if errors.Is(err, connector.ErrNoFeed) {
		return err
	} else if err != nil {
		return fmt.Errorf("open a channel: %w", err)
	}
	if socket == nil {
		opened()
		<-ctx.Done()
		return ctx.Err()
	}
	defer socket.Close()
	opened()
	var heartbeat bool
	subscribed := newSubscription(points, func(point int, events series.Column) {
		heartbeat = false
		receive(point, events)
	})
	for patience := s.patience.initial(); err == nil; {
		since := time.Now()
		err = socket.Receive(patience, func(message transport.Reply) error {
			gap := time.Since(since)
			heartbeat = true
			err := subscribed.deliver(message)
			patience = s.patience.afterMessage(patience, gap, heartbeat)
			return err
		})
	}
	if stall, silent := errors.AsType[*transport.StallError](err); silent {
		s.patience.afterSilence(stall.For)
	}
	return fmt.Errorf("listen to a channel: %w", err)
}

// openChannel leaves out deleted points if they make the server refuse. It returns nil if none is left.
func (s *Source) openChannel(ctx context.Context, points []connector.Point) (*transport.Socket, error) {
	for len(points) > 0 {
		route, _ := withWebIDs("streamsets/channel?webIdType=IDOnly&heartbeatRate="+strconv.Itoa(heartbeatRate), points)
		socket, refusal := s.http.Open(ctx, s.request(http.MethodGet, route), replyError)
		if !particular(refusal) {
			return socket, classify(refusal)
		}
		// A proxy refuses with the same statuses. Halving would then cost a handshake for each point, and blame them all.
		ids := make([]series.TagID, len(points))
		for i, p := range points {
			ids[i] = p.ID
		}
		guid, _, _ := ids[0].Parts()
		existing, err := s.ByID(ctx, series.Archive{GUID: guid}, ids)
		if err != nil {
			return nil, err
		}
		if len(existing) >= len(ids) {
			return nil, classify(refusal)
		}
		points = make([]connector.Point, len(existing))
		for i := range existing {
			points[i].ID = existing[i].ID
		}
	}
	return nil, nil
}

// classify marks each answer to a handshake as ErrNoFeed, but for those of an outage.
func classify(err error) error {
	status := transport.StatusOf(err)
	outage := status == 0 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		(status >= http.StatusInternalServerError && status != http.StatusNotImplemented)
	if outage {
		return err
	}
	return fmt.Errorf("%w: %w", connector.ErrNoFeed, err)
}

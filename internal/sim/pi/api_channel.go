package pi

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// channel is a WebSocket that reports the changes of some streams.
type channel struct {
	*call
	subscriptions []*subscription
	// queued counts the events that are pending in all subscriptions.
	queued int
	// heartbeatRate is the number of quiet polls after which an empty message is sent.
	heartbeatRate, quietPolls int
	// initial is the message of current values, if they were asked for.
	initial []byte

	// alive ends when the server drops the channel.
	alive context.Context
	drop  context.CancelFunc
}

func asksForWebSocket(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Upgrade"), "websocket")
}

func (c *call) streamChannel(p *point) error {
	return c.openChannel([]*stream{{call: c, sent: c.args[0], point: p}})
}

func (c *call) setChannel() error {
	streams, err := c.resolveStreams(!c.quirks.has(channelBadIDAsError))
	if err != nil {
		return err
	}
	return c.openChannel(streams)
}

// openChannel subscribes ahead of the upgrade, so that a client misses no
// change that is made after it has seen the 101.
func (c *call) openChannel(streams []*stream) error {
	ch := &channel{call: c, heartbeatRate: c.heartbeatParam()}
	withInitial, current := c.boolParam("includeInitialValues", false), c.valueReader()
	switch {
	case c.invalid != nil:
		return c.invalid
	case !c.upgradable:
		return badRequest("A channel needs a WebSocket request.")
	case c.restarts.Load() > 0:
		return failure(http.StatusServiceUnavailable, "The server is shutting down.")
	}
	for _, s := range streams {
		sub := &subscription{channel: ch, sent: s.sent, lossReported: s.point == nil && withInitial}
		ch.subscriptions = append(ch.subscriptions, sub)
		if s.point == nil {
			continue
		}
		if sub.id = s.point.id; s.point.seed != 0 {
			sub.signal = c.archive.signal(s.point)
			sub.skipTo(ticksOf(c.now))
		}
		if withInitial {
			s.events = timelineOf(current(s.point))
		}
	}
	ch.alive, ch.drop = context.WithCancel(context.Background())
	c.archive.feed.open(ch)
	c.channel = ch
	if withInitial {
		ch.initial = ch.appendMessage(nil, streams)
	}
	return nil
}

// heartbeatParam differs from a count in that it may be negative, which means none.
func (c *call) heartbeatParam() int {
	text := c.param("heartbeatRate")
	rate, err := strconv.ParseInt(text, 10, 32)
	if err != nil && text != "" {
		c.reject(badRequest("Parameter 'heartbeatRate' must be a whole number, not '%s'.", text))
	}
	return int(rate)
}

// serve upgrades the connection, and returns when either side has ended it.
func (ch *channel) serve(w http.ResponseWriter, r *http.Request) {
	defer func() {
		ch.mu.Lock()
		defer ch.mu.Unlock()
		ch.archive.feed.close(ch)
	}()
	w.Header().Set("Date", ch.archive.date())
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = conn.CloseNow() }()
	ctx := conn.CloseRead(ch.alive)
	send := func(message []byte) error {
		if len(message) == 0 {
			return nil
		}
		return conn.Write(ctx, websocket.MessageText, message)
	}
	ticker := time.NewTicker(ch.config.ChannelInterval)
	defer ticker.Stop()
	for err, ch.initial = send(ch.initial), nil; err == nil; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			buffer := buffers.Get().(*[]byte)
			*buffer = ch.poll((*buffer)[:0])
			err = send(*buffer)
			buffers.Put(buffer)
		}
	}
}

// poll appends the next message, if there is one to send.
func (ch *channel) poll(b []byte) []byte {
	ch.mu.RLock()
	defer ch.mu.RUnlock()
	ch.now = ch.archive.localNow()
	changed := ch.takeChanges()
	if ch.quietPolls++; len(changed) == 0 && ch.quietPolls != ch.heartbeatRate {
		return b
	}
	ch.quietPolls = 0
	if len(changed) == 0 && ch.quirks.has(heartbeatWithoutItems) {
		return appendJSON(b, object{{"Links", object{}}}, nil)
	}
	return ch.appendMessage(b, changed)
}

func (ch *channel) takeChanges() (changed []*stream) {
	now := ticksOf(ch.now)
	for _, sub := range ch.subscriptions {
		if sub.id == 0 && !sub.lossReported && ch.quirks.has(channelBadIDAsError) {
			sub.lossReported = true
			changed = append(changed, &stream{call: ch.call, sent: sub.sent})
		}
		if sub.generate(now); len(sub.pending) == 0 {
			continue
		}
		if ch.quirks.has(channelShuffled) {
			sub.pending = rotated(sub.pending)
		}
		changed = append(changed, &stream{call: ch.call, sent: sub.sent, point: ch.archive.pointWithID(sub.id), events: timelineOf(sub.pending...)})
		sub.pending = nil
	}
	ch.queued = 0
	return changed
}

// appendMessage takes no notice of selectedFields, which channels do not have.
func (ch *channel) appendMessage(b []byte, streams []*stream) []byte {
	list := make([]any, 0, len(streams))
	// No order is promised, so a client that goes by position should find out.
	for _, s := range rotated(streams) {
		id, name, path := s.names()
		item := func(values member) object {
			return object{{"WebId", id}, {"Name", name}, {"Path", path}, {"Links", object{}}, values, {"UnitsAbbreviation", ""}}
		}
		switch {
		case !ch.quirks.has(channelValueField):
			list = append(list, item(member{"Items", s}))
		case s.point == nil:
			list = append(list, item(member{"Value", ch.failedValue()}))
		default:
			for _, e := range s.events.copyEvents() {
				list = append(list, item(member{"Value", loneEvent{ch.call, s.point, e}}))
			}
		}
	}
	return appendJSON(b, items(list), nil)
}

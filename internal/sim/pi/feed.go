package pi

import "slices"

// A channel silently drops what does not fit its queue between two messages.
const (
	queueLength      = 100_000
	smallQueueLength = 16
)

// change is what a write did to a history. A channel carries only the event.
type change uint8

const (
	// appended is a new last event that is archived at once.
	appended change = iota
	// snapshotted is a new last event that compression may still discard.
	snapshotted
	// confirmed is an earlier snapshot that has now been archived.
	confirmed
	// backdated is a late insert or an edit.
	backdated
	removed
)

// feed hands changes to the open channels. The server's lock guards it.
type feed struct {
	quirks   quirkSet
	channels map[*channel]bool
	watchers map[int32][]*subscription
}

// subscription is one stream of a channel. Writers change it under the server's
// lock, and its channel under the read lock.
type subscription struct {
	channel *channel
	// sent is the WebID that the request named it by.
	sent string
	// id is 0 if there is no such point, or no longer.
	id int32
	// lossReported says that the client has been told so.
	lossReported bool
	pending      []event

	// A generated point is never written to, so its channel follows the clock:
	// next is the index in signal of the first event not sent, and due its time.
	signal *signal
	next   int
	due    ticks
}

func newFeed(quirks quirkSet) feed {
	return feed{quirks: quirks, channels: map[*channel]bool{}, watchers: map[int32][]*subscription{}}
}

func (f *feed) open(ch *channel) {
	f.channels[ch] = true
	for _, sub := range ch.subscriptions {
		f.watchers[sub.id] = append(f.watchers[sub.id], sub)
	}
}

// close ends a channel, if it is still open.
func (f *feed) close(ch *channel) {
	ch.drop()
	delete(f.channels, ch)
	for _, sub := range ch.subscriptions {
		f.watchers[sub.id] = slices.DeleteFunc(f.watchers[sub.id], func(other *subscription) bool { return other == sub })
		if len(f.watchers[sub.id]) == 0 {
			delete(f.watchers, sub.id)
		}
	}
}

// forget detaches a deleted point, so that a new one with its id feeds no old channel.
func (f *feed) forget(p *point) {
	for _, sub := range f.watchers[p.id] {
		*sub = subscription{channel: sub.channel, sent: sub.sent}
	}
	delete(f.watchers, p.id)
}

func (f *feed) publish(p *point, e event, what change) {
	if !f.carries(what) {
		return
	}
	for _, sub := range f.watchers[p.id] {
		sub.enqueue(e)
	}
}

func (f *feed) carries(what change) bool {
	switch what {
	case snapshotted:
		return !f.quirks.has(channelArchivedOnly)
	case confirmed:
		return f.quirks.has(channelArchivedOnly)
	case backdated:
		return !f.quirks.has(channelOmitsLate)
	case removed:
		return f.quirks.has(channelDeletesAsValues)
	default:
		return true
	}
}

// enqueue reports whether the channel had room for e.
func (s *subscription) enqueue(e event) bool {
	limit := queueLength
	if s.channel.quirks.has(channelOverflows) {
		limit = smallQueueLength
	}
	if s.channel.queued == limit {
		return false
	}
	s.channel.queued++
	s.pending = append(s.pending, e)
	return true
}

// skipTo passes over the generated events up to now.
func (s *subscription) skipTo(now ticks) {
	s.next = s.signal.until(now).len()
	s.due = s.signal.time(s.next)
}

// generate queues the generated events up to now.
func (s *subscription) generate(now ticks) {
	for s.signal != nil && s.due <= now {
		if !s.enqueue(s.signal.event(s.next)) {
			s.skipTo(now)
			return
		}
		s.next++
		s.due = s.signal.time(s.next)
	}
}

package fault

import (
	"bytes"
	"context"
	"io"
	"iter"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
)

// database is a stage in a real PostgreSQL server, and the TCP proxy that is the route to it.
type database struct {
	tables
	server   string
	handOver atomic.Pointer[handOver]
	// snare is the one that is set, if any. turn keeps the faults from replacing each other's.
	snare atomic.Pointer[snare]
	turn  sync.Mutex
}

// snare ends the connection of each message that it matches.
type snare struct {
	matches func(message []byte) bool
	// applied lets the server act on the message first. stalls leaves it to the runtime to hang up.
	applied, stalls bool
	caught          atomic.Bool
}

func anyMessage([]byte) bool      { return true }
func commits(message []byte) bool { return bytes.HasSuffix(message, []byte("commit\x00")) }

func newPostgres(r *round) destination {
	address, err := url.Parse(postgres.Database(r.t))
	plant.Must(r.t, err)
	listener, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0")
	plant.Must(r.t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String()) // a listener's address has both
	db := &database{tables: tables{plant.NewPostgresStage(r.t, address, port)}, server: address.Host}
	var connections sync.WaitGroup
	connections.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			connections.Go(func() { db.serve(r.t.Context(), client) })
		}
	})
	r.t.Cleanup(func() {
		_ = listener.Close()
		connections.Wait()
	})
	return db
}

func (db *database) intercept(r *round) route {
	db.handOver.Store(r.handOver)
	return db
}

func (db *database) serve(ctx context.Context, client net.Conn) {
	defer func() { _ = client.Close() }()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", db.server)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	// Replies are read apart from messages, since a COPY sends many without waiting.
	var withheld atomic.Bool
	replies := make(chan []byte, 1)
	go func() {
		defer close(replies)
		for reply := range chunks(server) {
			if withheld.Swap(false) {
				replies <- bytes.Clone(reply)
			} else {
				_, _ = client.Write(reply) // the runtime may have gone
			}
		}
		_ = client.Close()
	}()
	ask := func(message []byte) []byte {
		withheld.Store(true)
		_, _ = server.Write(message) // a failure ends the replies
		return <-replies
	}
	for message := range chunks(client) {
		switch s, h := db.snare.Load(), db.handOver.Load(); {
		case s != nil && s.matches(message):
			if s.applied {
				ask(message)
			}
			if s.caught.Store(true); s.stalls {
				_, _ = io.Copy(io.Discard, client)
			}
			return
		case h != nil && commits(message):
			var reply []byte
			h.around(func() { reply = ask(message) })
			_, _ = client.Write(reply) // the runtime may have gone
		default:
			_, _ = server.Write(message) // a failure ends the replies
		}
	}
}

// chunks yields what arrives, in one buffer, until the connection ends.
func chunks(conn net.Conn) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buffer := make([]byte, 64<<10)
		for {
			if n, err := conn.Read(buffer); err != nil || !yield(buffer[:n]) {
				return
			}
		}
	}
}

func (db *database) set(s *snare) (caught func() bool, remove func()) {
	db.turn.Lock()
	db.snare.Store(s)
	return s.caught.Load, func() {
		db.snare.Store(nil)
		db.turn.Unlock()
	}
}

func (db *database) hold() (held func() bool, release func()) {
	return db.set(&snare{matches: commits, stalls: true})
}

func (db *database) faults() []fault {
	brief := func(dice) time.Duration { return 0 }
	spring := func(matches func([]byte) bool, applied, stalls bool, lasts func(dice) time.Duration) injection {
		return func(ctx context.Context, d dice) error {
			caught, remove := db.set(&snare{matches: matches, applied: applied, stalls: stalls})
			defer remove()
			err := until(ctx, caught)
			pause(ctx, lasts(d))
			return err
		}
	}
	return []fault{
		{"destination: connection dropped", common, spring(anyMessage, false, false, brief)},
		{"destination: connection stalled", rare, spring(anyMessage, false, true, brief)},
		{"destination: commit dropped", common, spring(commits, false, false, brief)},
		{"destination: commit applied, then dropped", common, spring(commits, true, false, brief)},
		{"destination: commit applied, then stalled", rare, spring(commits, true, true, brief)},
		{"destination: long outage", rare, spring(anyMessage, false, false, longOutage)},
	}
}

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

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
)

// database is a stage in a real PostgreSQL server, and the TCP proxy that is the route to it.
type database struct {
	tables
	server   string
	handOver atomic.Pointer[handOver]
	snares
}

func commits(message []byte) bool { return bytes.HasSuffix(message, []byte("commit\x00")) }

func newPostgres(r *round) destination {
	address, err := url.Parse(postgres.Database(r.t))
	plant.Must(r.t, err)
	listener, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0")
	plant.Must(r.t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String()) // a listener's address has both
	db := &database{tables: tables{plant.NewPostgresStage(r.t, address, port)}, server: address.Host, snares: snares{commits: commits}}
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

package transport

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// maxMessageBytes holds about 100,000 values. A larger backlog is better read from history.
const maxMessageBytes = 16 << 20

// messages is apart from the replies' pool, whose buffers are a thousand times larger.
var messages = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Socket is a WebSocket that only receives. Between messages it holds no buffer for them.
type Socket struct {
	conn    *websocket.Conn
	watch   *watchdog
	secrets secrets
}

// Open makes one attempt at a WebSocket, which lasts until ctx ends or it is closed. Only the handshake
// counts as a request. A reply that does not upgrade, of any status but 401, becomes an error through refused.
func (c *Client) Open(ctx context.Context, r Request, refused func(Reply) error) (*Socket, error) {
	x := c.newExchange(r)
	defer x.free()
	attempt := &handshake{exchange: x}
	conn, response, err := websocket.Dial(ctx, r.URL, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
		HTTPClient: &http.Client{Transport: attempt, CheckRedirect: refuseRedirect},
		HTTPHeader: r.header(),
	})
	switch {
	case err == nil:
		conn.SetReadLimit(maxMessageBytes)
		// One callback for the socket's life is cheaper than a context for each read.
		context.AfterFunc(x.upgraded.ctx, func() { _ = conn.CloseNow() })
		return &Socket{conn, x.upgraded, x.secrets()}, nil
	case x.upgraded != nil:
		x.upgraded.stop()
		return nil, &StatusError{Status: http.StatusSwitchingProtocols, Detail: x.secrets().hide(err.Error())}
	case response != nil:
		return nil, refused(x.reply(response))
	case attempt.err != nil:
		err = attempt.err
	}
	return nil, x.secrets().hideIn(err)
}

// handshake keeps an exchange's own error, which Dial would wrap in the long URL.
type handshake struct {
	*exchange
	err error
}

func (h *handshake) RoundTrip(r *http.Request) (response *http.Response, _ error) {
	response, h.err = h.exchange.RoundTrip(r)
	return response, h.err
}

// Receive hands the next message to handle, as the Body of a reply that is valid until handle
// returns. After patience without a byte, it closes the socket and returns a StallError.
func (s *Socket) Receive(patience time.Duration, handle func(Reply) error) error {
	s.watch.arm(patience)
	_, message, err := s.conn.Reader(context.Background())
	if err != nil {
		return s.failure(err)
	}
	body := messages.Get().(*bytes.Buffer)
	defer messages.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(message); err != nil {
		return s.failure(err)
	}
	s.watch.disarm()
	return handle(Reply{Status: http.StatusOK, Body: body.Bytes(), secrets: s.secrets})
}

func (s *Socket) failure(err error) error {
	if ended := s.watch.ctx.Err(); ended != nil {
		return s.watch.explain(ended)
	}
	if errors.Is(err, websocket.ErrMessageTooBig) {
		return tooLarge(maxMessageBytes)
	}
	return s.secrets.hideIn(explainDrop(err))
}

// Close drops the connection without a closing handshake, which a stalled one would not answer.
func (s *Socket) Close() {
	s.watch.stop()
	_ = s.conn.CloseNow()
}

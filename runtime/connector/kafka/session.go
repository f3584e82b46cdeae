package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// idleTime is how long a client stays open unused. Event Hubs drops a connection after four minutes without a word.
const idleTime = 3 * time.Minute

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// session is a client, from a login until it is idle or fails.
type session struct {
	client *kgo.Client
	// unreachable is the last failure to connect, which the client hides while it tries again.
	unreachable atomic.Pointer[error]
	closing     sync.Once

	// The publisher's lock guards these.
	users int
	idle  *time.Timer
}

func (p *Publisher) newSession() (s *session, err error) {
	s = &session{}
	options := []kgo.Opt{
		kgo.SeedBrokers(p.settings.Brokers...), kgo.ClientID("tagsync"), kgo.Dialer(p.dial), kgo.WithHooks(s), kgo.DisableClientMetrics(),
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0), kgo.ProducerBatchCompression(codecs[api.Or(p.settings.Compression, "none")]),
		// An idempotent write cannot be given up, and needs a right of its own. One request at a time keeps the order.
		kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(1),
		kgo.RequestRetries(2), kgo.MetadataMinAge(250 * time.Millisecond),
	}
	if login := p.settings.SASL; login != nil {
		options = append(options, kgo.SASL(mechanism(login)))
	}
	s.client, err = kgo.NewClient(options...)
	return s, err
}

func mechanism(login *api.SASL) sasl.Mechanism {
	password := api.Or(login.Password, "")
	switch login.Mechanism {
	case api.SASLScram256:
		return scram.Auth{User: login.Username, Pass: password}.AsSha256Mechanism()
	case api.SASLScram512:
		return scram.Auth{User: login.Username, Pass: password}.AsSha512Mechanism()
	}
	return plain.Auth{User: login.Username, Pass: password}.AsMechanism()
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (s *session) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		s.unreachable.Store(&err)
	}
}

// describe asks for the topics, and never has them created.
func (s *session) describe(ctx context.Context, topics ...kmsg.MetadataRequestTopic) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = append([]kmsg.MetadataRequestTopic{}, topics...), false
	return request.RequestWith(ctx, s.client)
}

// produce ends with ctx, even while a broker keeps its answer.
func (s *session) produce(ctx context.Context, records []*kgo.Record) error {
	done := make(chan error, 1)
	go func() { done <- s.client.ProduceSync(ctx, records...).FirstErr() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// request runs do within the endpoint's limits, and stops trying a login that is refused.
func (p *Publisher) request(ctx context.Context, do func(context.Context, *session) error) error {
	return p.limiter.Admit(ctx, func(ctx context.Context) error {
		return p.lockout.Attempt(ctx, func() (*transport.LoginError, error) {
			err := p.inSession(ctx, do)
			if err == nil {
				return nil, nil
			}
			if err = transport.Redact(err, api.Or(api.Or(p.settings.SASL, api.SASL{}).Password, "")); refusedLogin(err) {
				return &transport.LoginError{Detail: err.Error()}, err
			}
			return nil, err
		})
	})
}

func (p *Publisher) inSession(ctx context.Context, do func(context.Context, *session) error) error {
	s, fresh, err := p.enter()
	if err != nil {
		return err
	}
	// A producer would try a refused login again and again, and never say why it cannot connect.
	if fresh {
		_, err = s.describe(ctx)
	}
	if err == nil {
		err = do(ctx, s)
	}
	if cause := s.unreachable.Swap(nil); cause != nil && errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: %w", err, *cause)
	}
	p.leave(s, err != nil)
	return err
}

func (p *Publisher) enter() (s *session, fresh bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if fresh = p.current == nil; fresh {
		if s, err = p.newSession(); err != nil {
			return nil, false, err
		}
		p.current, s.idle = s, time.AfterFunc(idleTime, func() { p.expire(s) })
	}
	p.current.users++
	return p.current, fresh, nil
}

// leave retires a session that has failed, so that nothing that was given up lingers in it.
func (p *Publisher) leave(s *session, failed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.users--; failed && p.current == s {
		p.current = nil
	}
	if p.current == s {
		s.idle.Reset(idleTime)
	} else {
		s.idle.Reset(0)
	}
}

func (p *Publisher) expire(s *session) {
	p.mu.Lock()
	unused := s.users == 0
	if unused && p.current == s {
		p.current = nil
	}
	p.mu.Unlock()
	if unused {
		s.closing.Do(s.client.Close)
	}
}

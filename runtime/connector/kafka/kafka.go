// Package kafka sends the messages of views to a Kafka cluster.
package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// messagesPerRequest keeps what is sent at once far below the endpoint's timeout.
const messagesPerRequest = 5000

// Publisher implements connector.Publisher. It needs no closing.
type Publisher struct {
	settings *api.Kafka
	limiter  *transport.Limiter
	lockout  *transport.Lockout
	// tls is nil for plain connections.
	tls *tls.Config

	mu      sync.Mutex
	current *session
	// clusterID is empty until Connect has learned it.
	clusterID string
}

var _ connector.Publisher = (*Publisher)(nil)

// New returns the publisher of a kafka endpoint, without a connection.
func New(settings *api.Kafka, limiter *transport.Limiter) (p *Publisher, err error) {
	p = &Publisher{settings: settings, limiter: limiter, lockout: limiter.NewLockout()}
	if settings.Encrypted() {
		p.tls, err = transport.TLS(settings.Trust())
	}
	return p, err
}

// Scope implements connector.Outlet. After Connect it is the same whichever brokers are named, or editing those would resend all history.
func (p *Publisher) Scope() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return "kafka " + cmp.Or(p.clusterID, strings.ToLower(strings.Join(slices.Sorted(slices.Values(p.settings.Brokers)), ",")))
}

func (p *Publisher) String() string { return "Kafka at " + p.settings.Brokers[0] }

// Connect implements connector.Outlet.
func (p *Publisher) Connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connector.ConnectTimeout)
	defer cancel()
	return p.blame(p.request(ctx, func(ctx context.Context, s *session) error {
		reply, err := s.describe(ctx)
		if err == nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.clusterID = api.Or(reply.ClusterID, "")
		}
		return err
	}))
}

// CheckTopic implements connector.Publisher.
func (p *Publisher) CheckTopic(ctx context.Context, topic string) error {
	ctx, cancel := context.WithTimeout(ctx, connector.ConnectTimeout)
	defer cancel()
	var refusal error
	err := p.request(ctx, func(ctx context.Context, s *session) error {
		reply, err := s.describe(ctx, kmsg.MetadataRequestTopic{Topic: &topic})
		if err == nil && len(reply.Topics) == 1 {
			refusal = kerr.ErrorForCode(reply.Topics[0].ErrorCode)
		}
		return err
	})
	return p.failed("find", topic, cmp.Or(err, refusal))
}

// Send implements connector.Publisher.
func (p *Publisher) Send(ctx context.Context, topic string, messages []connector.Message) error {
	b := spareBatches.Get().(*batch)
	for chunk := range slices.Chunk(messages, messagesPerRequest) {
		b.fill(topic, chunk)
		if err := p.request(ctx, func(ctx context.Context, s *session) error { return s.produce(ctx, b.records) }); err != nil {
			return p.failed("send to", topic, err)
		}
	}
	// After a failure the client may still be reading it.
	spareBatches.Put(b)
	return nil
}

// dial passes the host guard, also for the brokers that the cluster itself names.
func (p *Publisher) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address) // Dial refuses a malformed one
	if !p.settings.Admits(host) {
		return nil, fmt.Errorf("the cluster names the broker %s, which would be reached unencrypted; set tls to true, or to false to accept that", transport.Excerpt(address))
	}
	conn, err := p.limiter.Hosts().Dial(ctx, network, address)
	if err != nil || p.tls == nil {
		return conn, err
	}
	config := p.tls.Clone()
	config.ServerName = host
	encrypted := tls.Client(conn, config)
	ctx, cancel := context.WithTimeout(ctx, p.limiter.Load().Timeout)
	defer cancel()
	if err := encrypted.HandshakeContext(ctx); err != nil {
		_ = conn.Close() // err says more
		return nil, fmt.Errorf("%w: %w", errHandshake, err)
	}
	return encrypted, nil
}

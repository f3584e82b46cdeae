package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/certificate"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	topic    = "plant"
	password = "right-secret"
)

var one = []connector.Message{{Key: "m", ID: []byte("1"), Value: []byte(`{}`)}}

type site struct {
	connectortest.Checks
	cluster  *kfake.Cluster
	settings api.Kafka
	hosts    transport.Hosts
}

func newSite(t *testing.T, options ...kfake.Opt) *site {
	t.Helper()
	s := &site{Checks: connectortest.Checks{TB: t}}
	var err error
	s.cluster, err = kfake.NewCluster(append(options, kfake.NumBrokers(3), kfake.SeedTopics(6, topic))...)
	s.Must(err)
	t.Cleanup(s.cluster.Close)
	s.settings.Brokers = s.cluster.ListenAddrs()[:1]
	return s
}

func (s *site) open() *Publisher {
	s.Helper()
	s.Must(api.Endpoint{Name: "bus", Kafka: &s.settings}.Validate().Err())
	p, err := New(new(s.settings), transport.NewLimiter(api.Load{RequestsPerSecond: 100_000, Concurrency: 4, Timeout: 2 * time.Minute}).Within(s.hosts))
	s.Must(err)
	s.Cleanup(func() {
		if p.current != nil {
			p.expire(p.current)
		}
	})
	return p
}

// received returns "id value" of each of a count of messages, by key.
func (s *site) received(count int) map[string][]string {
	s.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.settings.Brokers...), kgo.ConsumeTopics(topic), kgo.FetchMaxWait(50*time.Millisecond))
	s.Must(err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	defer cancel()
	got := map[string][]string{}
	for count > 0 {
		fetches := client.PollFetches(ctx)
		s.Must(fetches.Err())
		for record := range fetches.RecordsAll() {
			count--
			got[string(record.Key)] = append(got[string(record.Key)], fmt.Sprintf("%s=%s %s", record.Headers[0].Key, record.Headers[0].Value, record.Value))
		}
	}
	return got
}

func (s *site) says(err error, words string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), password) {
		s.Fatalf("error = %v, want one that says %q and repeats no secret", err, words)
	}
}

func (s *site) blames(path string) {
	s.Helper()
	err := s.open().Connect(s.Context())
	if setting, ok := errors.AsType[*connector.SettingError](err); !ok || strings.Join(setting.Path, ".") != path {
		s.Fatalf("Connect = %v (%#v), want it to blame %q", err, setting, path)
	}
}

// refuseOnce answers the next write with an error.
func (s *site) refuseOnce(refusal *kerr.Error) {
	s.cluster.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
		request := r.(*kmsg.ProduceRequest)
		reply := request.ResponseKind().(*kmsg.ProduceResponse)
		for _, t := range request.Topics {
			answer := kmsg.ProduceResponseTopic{Topic: t.Topic, TopicID: t.TopicID}
			for _, p := range t.Partitions {
				answer.Partitions = append(answer.Partitions, kmsg.ProduceResponseTopicPartition{Partition: p.Partition, ErrorCode: refusal.Code})
			}
			reply.Topics = append(reply.Topics, answer)
		}
		return reply, nil, true
	})
}

func TestMessagesArriveInOrderAndAskAllReplicas(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.settings.Compression = new("zstd")
	var all, fewer atomic.Int32
	s.refuseOnce(kerr.NotEnoughReplicas)
	s.cluster.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
		if r.(*kmsg.ProduceRequest).Acks == -1 {
			all.Add(1)
		} else {
			fewer.Add(1)
		}
		return nil, nil, false
	})
	var messages []connector.Message
	want := map[string][]string{}
	for i := range messagesPerRequest + 100 {
		m := connector.Message{Key: "é" + strconv.Itoa(i%20), ID: []byte(strconv.Itoa(i)), Value: fmt.Appendf(nil, `{"n":%d}`, i)}
		messages, want[m.Key] = append(messages, m), append(want[m.Key], "id="+string(m.ID)+" "+string(m.Value))
	}
	s.Must(s.open().Send(s.Context(), topic, messages))
	s.Equal([]bool{all.Load() > 0, fewer.Load() > 0}, []bool{true, false})
	s.Equal(reflect.DeepEqual(s.received(len(messages)), want), true)
}

func TestASendWithoutAnAcknowledgementFails(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.open()
	s.refuseOnce(kerr.TopicAuthorizationFailed)
	s.says(p.Send(s.Context(), topic, one), "Grant the login Write")

	ctx, cancel := context.WithCancel(s.Context())
	s.cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		cancel()
		return nil, nil, true
	})
	s.Equal(p.Send(ctx, topic, one), context.Canceled)
	s.says(p.Send(s.Context(), topic, []connector.Message{{Key: "m", Value: make([]byte, 2<<20)}}), "fewer attributes")

	s.Must(p.Send(s.Context(), topic, one))
	s.Equal(s.received(1)["m"][0], "id=1 {}")
}

func TestATopicIsNeverCreated(t *testing.T) {
	t.Parallel()
	s := newSite(t, kfake.AllowAutoTopicCreation())
	p := s.open()
	s.Must(p.CheckTopic(s.Context(), topic))
	s.says(p.Send(s.Context(), "typo", one), "Create the topic")
	s.says(p.CheckTopic(s.Context(), "typo"), "Create the topic")
}

func TestLoginsOverMutualTLS(t *testing.T) {
	t.Parallel()
	server, client := certificate.New(t), certificate.New(t)
	for _, mechanism := range []string{api.SASLPlain, api.SASLScram256, api.SASLScram512} {
		pair, err := tls.X509KeyPair([]byte(server.PEM), []byte(server.KeyPEM))
		clients := x509.NewCertPool()
		clients.AppendCertsFromPEM([]byte(client.PEM))
		s := newSite(t, kfake.EnableSASL(), kfake.Superuser(mechanism, "$ConnectionString", password),
			kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}))
		s.Must(err)
		s.settings.SASL = &api.SASL{Mechanism: mechanism, Username: "$ConnectionString", Password: new(password)}
		s.settings.ClientCertificate, s.settings.ClientKey = &client.PEM, &client.KeyPEM
		s.blames("ca_certificate")
		s.settings.CACertificate = &server.PEM
		p := s.open()
		s.Must(p.Connect(s.Context()))
		s.Must(p.Send(s.Context(), topic, one))
	}
}

func TestARefusedLoginIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := newSite(t, kfake.EnableSASL())
	s.settings.SASL = &api.SASL{Mechanism: api.SASLPlain, Username: "tagsync", Password: new(password)}
	var tries atomic.Int32
	// kfake just hangs up, where Kafka says why.
	s.cluster.ControlKey(int16(kmsg.SASLAuthenticate), func(r kmsg.Request) (kmsg.Response, error, bool) {
		s.cluster.KeepControl()
		tries.Add(1)
		reply := r.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		reply.ErrorCode, reply.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("not "+password)
		return reply, nil, true
	})
	p := s.open()
	for range 5 {
		s.says(p.Send(s.Context(), topic, one), "SASL_AUTHENTICATION_FAILED")
	}
	s.Equal(tries.Load(), int32(2))
	s.blames("sasl.password_wo")
}

func TestTheHostGuardCoversBrokersThatTheClusterNames(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var err error
	s.hosts, err = transport.AllowHosts(s.settings.Brokers)
	s.Must(err)
	for partition := range int32(6) {
		s.Must(s.cluster.MoveTopicPartition(topic, partition, 1))
	}
	s.says(s.open().Send(s.Context(), topic, one), "--allow-host")
}

func TestAClusterIsTheSameThroughAnyBroker(t *testing.T) {
	t.Parallel()
	scope := func(s *site, broker int) string {
		s.settings.Brokers = s.cluster.ListenAddrs()[broker:][:1]
		p := s.open()
		s.Must(p.Connect(s.Context()))
		return p.Scope()
	}
	s, other := newSite(t, kfake.ClusterID("one")), newSite(t, kfake.ClusterID("other"))
	s.Equal([]string{scope(s, 0), scope(s, 1), scope(other, 0)}, []string{"kafka one", "kafka one", "kafka other"})
}

func TestTLSToAPlainPortIsExplained(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.settings.TLS = new(true)
	server := httptest.NewServer(nil)
	defer server.Close()
	s.settings.Brokers = []string{server.Listener.Addr().String()}
	s.blames("tls")
}

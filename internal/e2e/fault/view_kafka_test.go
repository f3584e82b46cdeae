package fault

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const consumerID = "the-consumer"

// cluster is Kafka, with a consumer that keeps a table as the guide says: it drops a repeated id, and lets a message replace its row.
type cluster struct {
	rowPerEvent
	snares
	fake *kfake.Cluster

	mu   sync.Mutex
	seen map[string]bool
	rows map[rowKey]row
}

type rowKey struct {
	Match string    `json:"match_id"`
	Time  time.Time `json:"time"`
	Seq   int       `json:"seq"`
}

func produces(message []byte) bool { return bytes.Contains(message, []byte(`"match_id"`)) }

func newKafka(r *round) destination {
	c := &cluster{snares: snares{commits: produces}, seen: map[string]bool{}, rows: map[rowKey]row{}}
	var topics []string
	for _, task := range tasks {
		topics = append(topics, task.name)
	}
	var err error
	c.fake, err = kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(3, topics...), kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := new(net.ListenConfig).Listen(r.t.Context(), network, address)
		return brokerListener{listener, &c.snares}, err
	}))
	plant.Must(r.t, err)
	r.t.Cleanup(c.fake.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(c.fake.ListenAddrs()...), kgo.ClientID(consumerID), kgo.ConsumeTopics(topics...),
		kgo.FetchMaxWait(time.Second), kgo.MetadataMinAge(time.Second))
	plant.Must(r.t, err)
	var consumer sync.WaitGroup
	consumer.Go(func() {
		for ctx := r.t.Context(); ctx.Err() == nil; {
			client.PollFetches(ctx).EachRecord(func(record *kgo.Record) { c.consume(r, record) })
		}
	})
	r.t.Cleanup(func() {
		consumer.Wait()
		client.Close()
	})
	return c
}

func (c *cluster) consume(r *round, record *kgo.Record) {
	var message struct {
		rowKey
		ID  string
		Row *row
	}
	if err := json.Unmarshal(record.Value, &message); err != nil || string(record.Key) != message.Match {
		r.t.Errorf("the message %s with the key %s: %v", record.Value, record.Key, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.seen[message.ID]:
	case message.Row == nil:
		delete(c.rows, message.rowKey)
	default:
		message.Row.TimeNS = message.Time.UnixNano()
		c.rows[message.rowKey] = *message.Row
	}
	c.seen[message.ID] = true
}

func (c *cluster) Endpoint() api.Endpoint {
	return api.Endpoint{Name: "bus", Kafka: &api.Kafka{Brokers: c.fake.ListenAddrs()}}
}

func (*cluster) aim(view *api.View) { view.Topic = new(view.Name) }

func (c *cluster) intercept(r *round) route {
	r.handOver.watch()
	return c
}

func (c *cluster) read(point pi.Point) []record {
	c.mu.Lock()
	defer c.mu.Unlock()
	return recordsOf(point, slices.Collect(maps.Values(c.rows)))
}

func (c *cluster) faults() []fault {
	return append(c.snares.faults(), fault{"destination: too few replicas", common, c.lackReplicas}, fault{"destination: new leaders", common, func(context.Context, dice) error {
		c.fake.ShufflePartitionLeaders()
		return nil
	}})
}

func (c *cluster) lackReplicas(ctx context.Context, _ dice) error {
	var refused atomic.Bool
	c.fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		reply := request.ResponseKind().(*kmsg.ProduceResponse)
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			answer := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, partition := range topic.Partitions {
				verdict := kmsg.NewProduceResponseTopicPartition()
				verdict.Partition, verdict.ErrorCode = partition.Partition, kerr.NotEnoughReplicas.Code
				answer.Partitions = append(answer.Partitions, verdict)
			}
			reply.Topics = append(reply.Topics, answer)
		}
		refused.Store(true)
		return reply, nil, true
	})
	return until(ctx, refused.Load)
}

type brokerListener struct {
	net.Listener
	snares *snares
}

func (l brokerListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &brokerConn{Conn: conn, snares: l.snares}, err
}

// brokerConn is a broker's end of a connection. Only the runtime's are snared.
type brokerConn struct {
	net.Conn
	snares            *snares
	known, isConsumer bool
	// swallows is set once a snare has let a message through, whose reply it takes.
	swallows atomic.Pointer[snare]
}

func (c *brokerConn) Read(b []byte) (int, error) {
	const sizeBytes = 4
	n, err := c.Conn.Read(b)
	if !c.known && n > sizeBytes {
		c.known, c.isConsumer = true, bytes.Contains(b[:n], []byte(consumerID))
	}
	s := c.snares.snare.Load()
	switch {
	case err != nil || !c.known || c.isConsumer || s == nil || !s.matches(b[:n]):
	case s.applied:
		c.swallows.Store(s)
	default:
		if s.caught.Store(true); s.stalls {
			_, _ = io.Copy(io.Discard, c.Conn)
		}
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *brokerConn) Write(b []byte) (int, error) {
	s := c.swallows.Load()
	if s == nil {
		return c.Conn.Write(b)
	}
	if s.caught.Store(true); s.stalls {
		return len(b), nil
	}
	return 0, c.Close()
}

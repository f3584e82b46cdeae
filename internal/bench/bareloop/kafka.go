package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// The topic and the view have one name, and the view follows its runtime's two endpoints.
	topic, viewID = "bench", "3"

	messagesPerSend = 2000
	idSize          = 32
)

// toKafka sends each row with its id, and waits for all in-sync replicas before it uses a message's memory again.
func toKafka(*worker, []point) loop {
	ctx := context.Background()
	producer := must(kgo.NewClient(kgo.SeedBrokers(*address), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0),
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.DisableIdempotentWrite(), kgo.MaxBufferedRecords(workers*messagesPerSend)))
	return func(w *worker, jobs <-chan job) {
		records, headers := make([]kgo.Record, messagesPerSend), make([]kgo.RecordHeader, messagesPerSend)
		var batch []*kgo.Record
		for j := range jobs {
			w.decode(j)
			key, identity := []byte(j.WebID), viewID+" "+j.WebID+" "
			beforeTime, beforeValue := `","view":"`+topic+`","match_id":"`+j.WebID+`","time":"`, `","seq":0,"correction":false,"row":{`+describe(j)+`"value":`
			for i, at := range w.times {
				hashed := append(strconv.AppendInt(append(w.item[:0], identity...), at.UnixNano(), 10), ` 0 0 ,"value":`...)
				content := len(hashed)
				w.item = append(strconv.AppendFloat(hashed, w.values[i], 'g', -1, 64), afterValue...)
				sum, n := sha256.Sum256(w.item), len(batch)
				value := hex.AppendEncode(append(records[n].Value[:0], `{"id":"`...), sum[:idSize/2])
				headers[n] = kgo.RecordHeader{Key: "id", Value: value[len(value)-idSize:]}
				value = at.AppendFormat(append(value, beforeTime...), time.RFC3339Nano)
				value = append(append(append(value, beforeValue...), w.item[content:]...), '}')
				records[n] = kgo.Record{Topic: topic, Key: key, Value: value, Headers: headers[n : n+1]}
				if batch = append(batch, &records[n]); len(batch) == messagesPerSend || i == len(w.times)-1 {
					check(producer.ProduceSync(ctx, batch...).FirstErr())
					batch = batch[:0]
				}
			}
		}
	}
}

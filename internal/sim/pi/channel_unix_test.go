//go:build unix

package pi_test

import (
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// BenchmarkChannels reports the cores that 20,000 values a second take, the clients' reading included.
func BenchmarkChannels(b *testing.B) {
	const points, perChannel = 100_000, 180
	s := newPlant(b, pi.Config{Generate: points, Every: 5 * time.Second, Stagger: true})
	server := httptest.NewServer(s)
	defer server.Close()
	for first := 1; first <= points; first += perChannel {
		var query strings.Builder
		for n := first; n < first+perChannel && n <= points; n++ {
			fmt.Fprintf(&query, "&webId=<SIM.%07d>", n)
		}
		conn := dial(b, server, "streamsets/channel?webIdType=IDOnly"+query.String())
		go func() {
			for {
				_, message, err := conn.Reader(b.Context())
				if err != nil {
					return
				}
				_, _ = io.Copy(io.Discard, message)
			}
		}()
	}
	cpuSeconds := func() float64 {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	cpu, values := cpuSeconds(), s.Stats().ValuesPushed
	for b.Loop() {
		time.Sleep(5 * time.Second)
	}
	b.ReportMetric((cpuSeconds()-cpu)/b.Elapsed().Seconds(), "cores")
	b.ReportMetric(float64(s.Stats().ValuesPushed-values)/b.Elapsed().Seconds(), "values/s")
}

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
)

// benchOversized times the refusal of input that is past a limit.
func benchOversized(ctx context.Context, b *bench) error {
	s, err := b.start(ctx)
	if err != nil {
		return err
	}
	for _, input := range rig.OversizedInputs() {
		started := time.Now()
		answer, sendErr := input.Send(ctx, s.Site)
		took := time.Since(started)
		if sendErr != nil || !strings.Contains(answer, input.Says) {
			err = errors.Join(err, sendErr, fmt.Errorf("%s is answered with %q", input.Name, answer))
		}
		b.target(took < time.Second, "oversized: %s is refused in %d ms (target: 1 s)", input.Name, took.Milliseconds())
	}
	// The peak that an ended process reports includes that of its parent, which other benchmarks raise.
	u, sampleErr := sample(s.cmd.Process.Pid)
	_, stopErr := s.stop()
	b.target(u.peakMB < rig.MemoryCapMB, "oversized: the runtime peaks at %.0f MB (target: %d MB)", u.peakMB, rig.MemoryCapMB)
	return errors.Join(err, sampleErr, stopErr)
}

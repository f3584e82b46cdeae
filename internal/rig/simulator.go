package rig

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Simulator is a `tagsync simulate` process.
type Simulator struct {
	URL string
	cmd *exec.Cmd
}

// Simulate starts a simulator on a free loopback port, and returns once it listens.
func (t Tools) Simulate(ctx context.Context, args ...string) (*Simulator, error) {
	cmd := exec.CommandContext(ctx, t.Program, append([]string{"simulate"}, args...)...)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	address, listening := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	s := &Simulator{address, cmd}
	if !listening {
		s.Close()
		return nil, fmt.Errorf("tagsync simulate %s did not start", strings.Join(args, " "))
	}
	return s, nil
}

// Close ends the process.
func (s *Simulator) Close() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

package fault

import (
	"bytes"
	"context"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
)

// process is `tagsync serve`, started again whenever it is killed.
type process struct {
	t    *testing.T
	site *rig.Site
	log  logBuffer

	mu  sync.Mutex
	cmd *exec.Cmd
	// logStart is where the present run's lines begin.
	logStart int
}

func startProcess(t *testing.T, site *rig.Site) *process {
	p := &process{t: t, site: site}
	p.start()
	t.Cleanup(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if t.Failed() {
			t.Logf("the end of the runtime's log:\n%s", p.log.since(max(0, p.log.length()-8000)))
			t.Logf("its goroutines:\n%s", p.quit())
		}
		p.kill()
	})
	return p
}

func (p *process) start() {
	cmd := p.site.Command(context.Background(), p.site.Program, "serve")
	cmd.Stderr, p.logStart = &p.log, p.log.length()
	dieWithTest(cmd)
	if err := cmd.Start(); err != nil {
		p.t.Errorf("start the runtime: %v", err)
		return
	}
	p.cmd = cmd
}

func (p *process) kill() {
	if p.cmd == nil {
		return
	}
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
	// Windows reports a kill as an exit.
	if p.cmd.ProcessState.Exited() && runtime.GOOS != "windows" {
		p.t.Errorf("the runtime had ended by itself (%v):\n%s", p.cmd.ProcessState, p.log.since(p.logStart))
	}
	p.cmd = nil
}

// quit ends the runtime, and returns the stacks that Go prints then. Nothing else explains a hang.
func (p *process) quit() string {
	logged := p.log.length()
	if p.cmd != nil && p.cmd.Process.Signal(syscall.SIGQUIT) == nil {
		_ = p.cmd.Wait()
		p.cmd = nil
	}
	return p.log.since(logged)
}

// restart gives the runtime no chance to shut down.
func (p *process) restart() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cmd != nil {
		p.kill()
		p.start()
	}
}

// whileServing calls do with the process's id, unless it is still starting.
func (p *process) whileServing(do func(pid int) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cmd == nil || !strings.Contains(p.log.since(p.logStart), "msg=listening") {
		return nil
	}
	return do(p.cmd.Process.Pid)
}

// logBuffer is in memory, so that it still takes lines when the disk is full.
type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(b)
}

func (l *logBuffer) length() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Len()
}

func (l *logBuffer) since(offset int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text.Bytes()[offset:])
}

package embedded_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// standIn answers on the socket of a new home.
func standIn(t *testing.T, answer http.HandlerFunc) {
	dir := home.Dir(t.TempDir())
	t.Setenv(home.Variable, string(dir))
	plant.Must(t, dir.Prepare())
	t.Cleanup(func() { _ = os.Remove(filepath.Dir(dir.Socket())) })
	listener, err := net.Listen("unix", dir.Socket())
	plant.Must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: answer}}
	server.Start()
	t.Cleanup(server.Close)
}

func TestConnectOutlastsAHangUp(t *testing.T) {
	var calls atomic.Int32
	standIn(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write([]byte(`{}`))
	})
	_, err := embedded.Connect(t.Context())
	plant.Must(t, err)
}

func TestConnectLeavesAnOlderServiceRunning(t *testing.T) {
	standIn(t, func(w http.ResponseWriter, r *http.Request) {
		plant.Equal(t, "method", r.Method, http.MethodGet)
		_, _ = w.Write([]byte(`{"version": "0.0.1", "embedded": false}`))
	})
	dir, err := home.Find("")
	plant.Must(t, err)
	lock := flock.New(dir.Lock())
	plant.Must(t, lock.Lock())
	defer lock.Close()
	_, err = embedded.Connect(t.Context())
	plant.Must(t, err)
}

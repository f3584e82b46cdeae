package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestASilentKDCIsGivenUpAndAskedOnlyOnce(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var calls atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
		}
	}()
	login, err := Kerberos(api.Kerberos{Username: "svc", Realm: "PLANT.TEST", Password: new("secret"), KDCs: []string{listener.Addr().String()}}, "pi")
	if err != nil {
		t.Fatal(err)
	}
	login.(*kerberos).patience = 20 * time.Millisecond
	c := (&fake{endpoint: answer(http.StatusOK, "")}).client(t, login, unlimited())
	for range 3 {
		if failure, ok := errors.AsType[*KerberosError](get(t, c)); !ok || failure.Setting != "kdcs" {
			t.Fatalf("error %v, want one that points at the KDCs", failure)
		}
	}
	if calls.Load() > 1 {
		t.Errorf("the KDC was called %d times, while its first answer was still awaited", calls.Load())
	}
}

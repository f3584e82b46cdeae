package fault

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	account    = "tagsync"
	accountKey = "a2V5LW9mLXRoZS1mYXVsdC10ZXN0"
	bucketName = "plant"
)

// bucket is MinIO or Azurite behind a proxy, which keeps a copy of each object that the server has accepted.
type bucket struct {
	*lake
	settings api.Files
	host     *plant.Host
	server   http.Handler
	// prefix is the path of the bucket.
	prefix string

	// turn keeps the copies in the server's order.
	turn    sync.Mutex
	objects map[string][]byte
}

func newBucket(r *round, format, address, prefix string) *bucket {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	b := &bucket{server: proxy, prefix: prefix, objects: map[string][]byte{}}
	b.lake, b.host = newLake(r, format, b.objectsUnder), plant.NewHost(r.t, b)
	return b
}

func newS3(r *round) destination {
	data := r.t.TempDir()
	plant.Must(r.t, os.Mkdir(filepath.Join(data, bucketName), 0o700))
	address := testenv.MinIO(r.t, account, accountKey, data)
	awaitStatus(r, http.StatusOK, func() (*http.Request, error) {
		return http.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://"+address+"/minio/health/cluster", nil)
	})
	b := newBucket(r, "csv", address, "/"+bucketName+"/")
	b.settings.S3 = &api.S3{URL: b.host.URL, Region: testenv.MinIORegion, Bucket: bucketName, AccessKeyID: account, SecretAccessKey: new(accountKey)}
	return b
}

func newAzure(r *round) destination {
	const container, version = "/" + account + "/" + bucketName, "2021-08-06"
	address := testenv.Azurite(r.t, account, accountKey)
	key, err := base64.StdEncoding.DecodeString(accountKey)
	plant.Must(r.t, err)
	awaitStatus(r, http.StatusCreated, func() (*http.Request, error) {
		date, signer := time.Now().UTC().Format(http.TimeFormat), hmac.New(sha256.New, key)
		signer.Write([]byte("PUT" + strings.Repeat("\n", 12) + "x-ms-date:" + date + "\nx-ms-version:" + version + "\n/" + account + container + "\nrestype:container"))
		create, err := http.NewRequestWithContext(r.t.Context(), http.MethodPut, "http://"+address+container+"?restype=container", nil)
		if err == nil {
			create.Header = http.Header{"X-Ms-Date": {date}, "X-Ms-Version": {version}, "Authorization": {"SharedKey " + account + ":" + base64.StdEncoding.EncodeToString(signer.Sum(nil))}}
		}
		return create, err
	})
	b := newBucket(r, "jsonl", address, container+"/")
	b.settings.Azure = &api.Azure{URL: b.host.URL + "/" + account, Container: bucketName, SharedKey: &api.SharedKey{Account: account, Key: new(accountKey)}}
	return b
}

func awaitStatus(r *round, status int, request func() (*http.Request, error)) {
	r.await("the bucket", func() bool {
		next, err := request()
		plant.Must(r.t, err)
		reply, err := http.DefaultClient.Do(next)
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == status
	})
}

func puts(r *http.Request) bool    { return r.Method == http.MethodPut }
func deletes(r *http.Request) bool { return r.Method == http.MethodDelete }

func (b *bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !puts(r) && !deletes(r) {
		b.server.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	// A sender that hangs up must not leave the outcome unknown to the proxy too.
	whole := r.Clone(context.WithoutCancel(r.Context()))
	whole.Body = io.NopCloser(bytes.NewReader(body))
	b.turn.Lock()
	defer b.turn.Unlock()
	reply := ask(b.server, whole)
	if name := strings.TrimPrefix(r.URL.Path, b.prefix); reply.Code < http.StatusMultipleChoices {
		if b.objects[name] = body; deletes(r) {
			delete(b.objects, name)
		}
	}
	relay(w, reply)
}

func (b *bucket) objectsUnder(table string) map[string][]byte {
	b.turn.Lock()
	defer b.turn.Unlock()
	objects := maps.Clone(b.objects)
	maps.DeleteFunc(objects, func(name string, _ []byte) bool { return !strings.HasPrefix(name, table+"/") })
	return objects
}

func (b *bucket) Endpoint() api.Endpoint { return api.Endpoint{Name: "lake", Files: new(b.settings)} }

func (b *bucket) intercept(r *round) route {
	w := newWeb(r, b.host, puts, deletes)
	w.handsOver = func(req *http.Request) bool {
		return strings.HasPrefix(req.URL.Path, b.prefix+viewOf(r.handOver.tag.Point)+"/")
	}
	return w
}

// Package control holds every operation of the runtime, one file for each noun.
package control

import (
	"context"
	"log/slog"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// Runner keeps the background work in step with the store.
type Runner interface {
	// Sync returns once work that is no longer wanted has stopped.
	Sync(ctx context.Context)
	// Nudge is Sync without the wait, for use by the work itself.
	Nudge()
}

// Cluster is the runner of a node, beyond what every Runner does.
type Cluster interface {
	// Call has another node run Answer. abandon is for a call that it may never come to.
	Call(ctx context.Context, nodeID, callID string) (abandon func(), err error)
	// Trouble is why work cannot start or move, or nil.
	Trouble() error
}

// Config is what a Control is made from.
type Config struct {
	Store *store.Store
	Vault *Vault
	// Rotate replaces the key that the vault seals with.
	Rotate func(context.Context) (api.KeyRotation, error)
	Open   Opener
	Hosts  transport.Hosts
	Runner Runner
	// Cluster is nil for a runtime that works alone, which serves every zone.
	Cluster Cluster
	Zones   []string
	Runtime api.Runtime
	// PublicURL is where browsers reach the runtime, if the operator has said so.
	PublicURL string
	// User is the one account that can reach the socket, and so the name of its callers.
	User string
	Log  *slog.Logger
}

// Control is safe for concurrent use.
type Control struct {
	Config
	endpoints  store.Resources[api.Endpoint, endpointState]
	patterns   store.Resources[api.Pattern, runState]
	assetSyncs store.Resources[api.AssetSync, runState]
	tasks      store.Resources[api.Task, taskState]
	views      store.Resources[api.View, viewState]
	pool       *pool
	contacts   tags.Contacts

	// journals holds a *journalState for each task's unit.
	journals sync.Map
	wakes    wakes
	moved    movedCounts
	// tracing has a place for each plot that is being read, which bounds their memory.
	tracing chan struct{}
}

// New returns a Control.
func New(config Config) *Control {
	c := &Control{Config: config, pool: newPool(config.Open, config.Hosts)}
	c.endpoints.Store, c.patterns.Store, c.tasks.Store = config.Store, config.Store, config.Store
	c.assetSyncs.Store = config.Store
	c.views.Store = config.Store
	c.tracing = make(chan struct{}, 4)
	if config.Cluster != nil {
		c.pool.wake, c.pool.confine = wait.NewSignal(), c.confine
	}
	return c
}

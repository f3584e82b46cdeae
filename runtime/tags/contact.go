package tags

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// contactLifetime bounds how old the definitions that PI has cached can be, late in a long plan.
const contactLifetime = 10 * time.Second

// contact is the outcome of connecting to both of a pattern's endpoints.
type contact struct {
	archive series.Archive
	// skew is the archive's clock minus ours, at most. Unlike a reading of that clock, it does not age.
	skew                      time.Duration
	sourceErr, destinationErr error
}

func (r *Run) makeContact(ctx context.Context) (c contact) {
	// Both finish, so that the error does not depend on which fails first.
	var destination errgroup.Group
	destination.Go(func() error { return r.Destination.Connect(ctx) })
	asked := series.Now()
	c.archive, c.sourceErr = r.Source.Refresh(ctx)
	c.destinationErr, c.skew = destination.Wait(), c.archive.Now.Sub(asked)
	if c.archive.Now.Std().Nanosecond() == 0 {
		c.skew += time.Second // the clock may have been cut to seconds
	}
	return c
}

// Contacts lets the patterns of one plan connect once between them. Plans share nothing
// with each other, so each sees for itself whether an endpoint answers, and what PI holds.
type Contacts struct{ recent sync.Map }

type contactKey struct {
	round       string
	source      connector.Source
	destination connector.Destination
}

type sharedContact struct {
	contact
	made chan struct{}
}

// contact joins the one that its round has made or is making. A failure goes only to those who waited for it.
func (r *Run) contact(ctx context.Context) (contact, error) {
	if r.Round == "" {
		return r.makeContact(ctx), nil
	}
	key, recent := contactKey{r.Round, r.Source, r.Destination}, &r.Contacts.recent
	entry, joined := recent.LoadOrStore(key, &sharedContact{made: make(chan struct{})})
	shared := entry.(*sharedContact)
	if !joined {
		go func() {
			defer close(shared.made)
			// Others may be waiting when this caller gives up. Each request has its own timeout.
			if shared.contact = r.makeContact(context.WithoutCancel(ctx)); shared.sourceErr != nil || shared.destinationErr != nil {
				recent.Delete(key)
			} else {
				time.AfterFunc(contactLifetime, func() { recent.Delete(key) })
			}
		}()
	}
	select {
	case <-shared.made:
		return shared.contact, nil
	case <-ctx.Done():
		return contact{}, ctx.Err()
	}
}

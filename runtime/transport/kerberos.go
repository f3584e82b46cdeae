package transport

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// kdcPatience lets two silent KDCs, which take five seconds each, be passed over.
const kdcPatience = 12 * time.Second

// Kerberos logs in to host with SPNEGO. It uses no file, variable or ticket cache of the machine.
func Kerberos(settings api.Kerberos, host string) (Login, error) {
	account, err := newAccount(settings, host)
	return &kerberos{account: account, patience: kdcPatience, turn: make(chan struct{}, 1)}, err
}

type kerberos struct {
	account  account
	patience time.Duration

	// turn guards the fields below. Unlike a mutex, waiting for it can be cancelled.
	turn   chan struct{}
	ticket ticket
	// pending is an exchange with the KDC, which cannot be cancelled. If its request
	// gives up, the next one takes its outcome, so that no refusal goes uncounted.
	pending  chan outcome
	signedAt int64
}

type outcome struct {
	ticket ticket
	err    error
}

func (k *kerberos) secret() string { return api.Or(k.account.Password, "") }

// authorize makes a new token for each request, as a server refuses one that it has seen.
func (k *kerberos) authorize(r *http.Request, _ http.RoundTripper) error {
	// The wait for the turn counts too, or each queued request would add its own.
	ctx, cancel := context.WithTimeoutCause(r.Context(), k.patience,
		&KerberosError{"kdcs", fmt.Errorf("no KDC of %s answered within %v", k.account.Domain(), k.patience)})
	defer cancel()
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if !time.Now().Before(k.ticket.renewAt) {
		if err := k.fetch(ctx); err != nil {
			return err
		}
	}
	token, err := k.sign()
	if err != nil {
		return &KerberosError{Err: err}
	}
	r.Header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
	return nil
}

func (k *kerberos) fetch(ctx context.Context) error {
	if k.pending == nil {
		k.pending = make(chan outcome, 1)
		go func(pending chan<- outcome) {
			ticket, err := k.account.logIn()
			pending <- outcome{ticket, err}
		}(k.pending)
	}
	select {
	case got := <-k.pending:
		k.pending, k.ticket = nil, got.ticket
		return got.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (k *kerberos) sign() ([]byte, error) {
	// Two tokens of one microsecond look like a replay, and some clocks are coarser than that.
	for time.Now().UnixMicro() == k.signedAt {
		time.Sleep(time.Microsecond)
	}
	first, err := spnego.NewNegTokenInitKRB5(k.account.client(nil), k.ticket.Ticket, k.ticket.key)
	if err != nil {
		return nil, err
	}
	k.signedAt = time.Now().UnixMicro()
	return (&spnego.SPNEGOToken{Init: true, NegTokenInit: first}).Marshal()
}

// renew keeps a ticket that is newer than the refused one.
func (k *kerberos) renew(credential string) bool {
	k.turn <- struct{}{}
	defer func() { <-k.turn }()
	if token, _ := base64.StdEncoding.DecodeString(credential); bytes.Contains(token, k.ticket.EncPart.Cipher) {
		k.ticket = ticket{}
	}
	return true
}

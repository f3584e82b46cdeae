package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	krb "github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// KerberosError means that no ticket was had, for another reason than the secret.
type KerberosError struct {
	// Setting is the attribute of the login that it points at, if any.
	Setting string
	Err     error
}

func (e *KerberosError) Error() string { return "get a Kerberos ticket: " + e.Err.Error() }
func (e *KerberosError) Unwrap() error { return e.Err }

// account gets service tickets from a KDC.
type account struct {
	api.Kerberos
	spn string
	// keys is nil for a password.
	keys  *keytab.Keytab
	base  config.Config
	hosts Hosts
}

type ticket struct {
	krb.Ticket
	key     types.EncryptionKey
	renewAt time.Time
}

func newAccount(settings api.Kerberos, host string) (a account, err error) {
	a = account{Kerberos: settings, spn: api.Or(settings.SPN, "HTTP/"+strings.ToLower(host)), base: *config.New()}
	ciphers := []int32{
		etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
		etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128, etypeID.RC4_HMAC,
	}
	options := &a.base.LibDefaults
	// The library would dial whatever it looked up, so it gets only addresses that are allowed.
	options.DefaultRealm, options.DNSLookupKDC = a.Domain(), false
	options.DefaultTktEnctypeIDs, options.DefaultTGSEnctypeIDs = slices.Clone(ciphers), ciphers
	// TCP alone: UDP would send a password's proof twice, and is too small for Active Directory's tickets.
	options.UDPPreferenceLimit = 1
	// PI Web API needs this for constrained delegation to an archive on another host.
	options.Forwardable = true
	if settings.Keytab == nil {
		return a, nil
	}
	if a.keys, err = settings.Keys(); err == nil {
		// The KDC would choose its best cipher, which the keytab may lack.
		options.DefaultTktEnctypeIDs = slices.DeleteFunc(options.DefaultTktEnctypeIDs, func(cipher int32) bool {
			_, _, err := a.keys.GetEncryptionKey(types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, a.Username), a.Domain(), 0, cipher)
			return err != nil
		})
	}
	return a, err
}

// client returns a new one each time. A used one sends a wrong password twice
// for each login, and renews in the background, where no lockout counts.
func (a account) client(kdcs []string) *client.Client {
	a.base.Realms = []config.Realm{{Realm: a.Domain(), KDC: kdcs}}
	// Active Directory fails the library's check of FAST.
	noFAST := client.DisablePAFXFAST(true)
	if a.keys != nil {
		return client.NewWithKeytab(a.Username, a.Domain(), a.keys, &a.base, noFAST)
	}
	return client.NewWithPassword(a.Username, a.Domain(), api.Or(a.Password, ""), &a.base, noFAST)
}

// locate returns the allowed IP addresses, with ports, of the listed KDCs, or else of those in a realm's DNS records.
func (a account) locate(realm string, kdcs []string) (addresses []string, err error) {
	ctx := context.Background() // an exchange outlasts the request that began it
	if len(kdcs) == 0 {
		_, records, err := a.hosts.names().LookupSRV(ctx, "kerberos", "tcp", realm)
		if len(records) == 0 {
			return nil, &KerberosError{"kdcs", fmt.Errorf("DNS names no KDC of %s: %w. Check the realm, or list its KDCs", Excerpt(realm), err)}
		}
		for _, record := range records {
			kdcs = append(kdcs, net.JoinHostPort(strings.TrimSuffix(record.Target, "."), strconv.Itoa(int(record.Port))))
		}
	}
	for _, kdc := range kdcs {
		host, port, _ := net.SplitHostPort(kdc) // it has been validated, or joined above
		var allowed []string
		allowed, err = a.hosts.Resolve(ctx, host, port)
		for _, ip := range allowed {
			addresses = append(addresses, net.JoinHostPort(ip, port))
		}
	}
	if addresses == nil {
		return nil, &KerberosError{"kdcs", fmt.Errorf("no KDC of %s can be used: %w", Excerpt(realm), err)}
	}
	return addresses, nil
}

// logIn stays with the first KDC that answers. The library would try the silent ones again for each message.
func (a account) logIn() (t ticket, err error) {
	addresses, err := a.locate(a.Domain(), a.Addresses())
	if err != nil {
		return t, err
	}
	for _, address := range addresses {
		if t, err = a.exchange(address); err == nil {
			return t, nil
		}
		if failure, _ := errors.AsType[krberror.Krberror](err); failure.RootCause != krberror.NetworkingError {
			return t, a.explain(err)
		}
	}
	return t, &KerberosError{"kdcs", fmt.Errorf("no KDC of %s answered (%s). Check that the runtime's machine can reach one over TCP", a.Domain(), rootOf(err))}
}

func (a account) exchange(kdc string) (_ ticket, err error) {
	// The library trusts the lengths of lists in a reply.
	defer func() {
		if recover() != nil {
			err = errors.New("the KDC's reply is malformed")
		}
	}()
	c := a.client([]string{kdc})
	defer c.Destroy()
	request, err := krb.NewASReqForTGT(a.Domain(), c.Config, c.Credentials.CName())
	if err != nil {
		return ticket{}, err
	}
	granting, err := c.ASExchange(a.Domain(), request, 0)
	if err != nil {
		return ticket{}, err
	}
	reply, err := a.serviceTicket(c, granting)
	// Both times are the KDC's, whose clock may differ from ours.
	lifetime := reply.DecryptedEncPart.EndTime.Sub(reply.DecryptedEncPart.AuthTime)
	return ticket{reply.Ticket, reply.DecryptedEncPart.Key, time.Now().Add(lifetime / 10 * 9)}, err
}

const mostRealms = 6

var unknownRealm = regexp.MustCompile(`no KDCs defined in configuration for realm (\S+)`)

// serviceTicket follows referrals to trusted realms. The library names each that it knows no KDC of.
func (a account) serviceTicket(c *client.Client, granting krb.ASRep) (krb.TGSRep, error) {
	service := types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, a.spn)
	for {
		_, reply, err := c.TGSREQGenerateAndExchange(service, a.Domain(), granting.Ticket, granting.DecryptedEncPart.Key, false)
		referred := unknownRealm.FindStringSubmatch(fmt.Sprint(err))
		if referred == nil || len(c.Config.Realms) == mostRealms {
			return reply, err
		}
		kdcs, err := a.locate(referred[1], nil)
		if err != nil {
			return reply, err
		}
		c.Config.Realms = append(c.Config.Realms, config.Realm{Realm: referred[1], KDC: kdcs})
	}
}

// explain goes by the text, which is all that the library keeps of a KDC's error.
func (a account) explain(err error) error {
	says := func(codes ...string) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return strings.Contains(err.Error(), code) })
	}
	_, explained := errors.AsType[*KerberosError](err)
	switch {
	case explained:
		return err
	case says("KDC_ERR_PREAUTH_FAILED", "KRB_AP_ERR_BAD_INTEGRITY", "error decrypting EncPart of AS_REP"):
		return &LoginError{Detail: "the KDC has another password or key for " + a.Username + "@" + a.Domain()}
	case says("KDC_ERR_CLIENT_REVOKED", "KDC_ERR_NAME_EXP"):
		return &LoginError{Detail: "the account is locked, disabled or expired"}
	case says("KDC_ERR_KEY_EXPIRED"):
		return &LoginError{Detail: "the account's password has expired"}
	case says("KDC_ERR_C_PRINCIPAL_UNKNOWN", "CName in response"):
		return &KerberosError{"username", fmt.Errorf("the KDC knows no account %s@%s. Check the name, its case and the realm", a.Username, a.Domain())}
	case says("KDC_ERR_WRONG_REALM", "client referrals", "CRealm in response"):
		return &KerberosError{"realm", fmt.Errorf("the KDC does not serve %s. Give the domain's full DNS name", a.Domain())}
	case says("KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return &KerberosError{"spn", fmt.Errorf("the KDC knows no service %s. Set spn to the name that is registered for PI Web API", a.spn)}
	case says("KRB_AP_ERR_SKEW", "clock skew"):
		return &KerberosError{Err: errors.New("the clocks of the KDC and the runtime's machine are too far apart")}
	case says("KDC_ERR_ETYPE_NOSUPP", "matching key not found") && a.keys != nil:
		return &KerberosError{"keytab_wo", errors.New("the keytab has no key of a cipher that the KDC takes. Make one with AES keys")}
	default:
		return &KerberosError{Err: errors.New(rootOf(err))}
	}
}

// rootOf drops the layers that the library adds.
func rootOf(err error) string {
	text := err.Error()
	if _, network, ok := strings.Cut(text, "error sending to a KDC: "); ok {
		text = network
	}
	return Excerpt(text)
}

package pi

import (
	"errors"
	"net/url"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// login is a way to log in, with the attributes that its failures point at.
type login struct {
	transport.Login
	account, secret api.Path
}

func loginFor(settings api.PI) (login, error) {
	switch {
	case settings.Basic != nil:
		return login{transport.Basic(*settings.Basic), api.Path{"basic", "username"}, api.Path{"basic", "password_wo"}}, nil
	case settings.OAuth != nil:
		return login{transport.OAuth(*settings.OAuth), api.Path{"oauth", "client_id"}, api.Path{"oauth", "client_secret_wo"}}, nil
	case settings.Kerberos != nil:
		address, err := url.Parse(settings.URL)
		if err != nil {
			return login{}, connector.Blame(api.Path{"url"}, "this is not a web address")
		}
		secret := api.Path{"kerberos", "password_wo"}
		if settings.Kerberos.Keytab != nil {
			secret = api.Path{"kerberos", "keytab_wo"}
		}
		kerberos, err := transport.Kerberos(*settings.Kerberos, address.Hostname())
		return login{kerberos, api.Path{"kerberos", "username"}, secret}, err
	default:
		return login{}, errors.New("the endpoint has no login")
	}
}

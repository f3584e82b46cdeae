#!/usr/bin/env bash
# Applies this checkout to each site in turn, and stops at the first that fails or is not approved.
# SITE_TOKEN is the site's apply token. SITE_PI_PASSWORD and SITE_CDF_SECRET are needed only to set or change them.
set -euo pipefail
cd "$(dirname "$0")"
(($#)) || set -- test north south

promote() (
  site=$1
  prefix=$(tr 'a-z-' 'A-Z_' <<<"$site")
  token=${prefix}_TOKEN password=${prefix}_PI_PASSWORD secret=${prefix}_CDF_SECRET
  export TAGSYNC_TOKEN=${!token:?set it to the apply token of $site}
  unset TF_VAR_pi_password TF_VAR_cdf_secret
  [[ -z ${!password:-} ]] || export TF_VAR_pi_password=${!password}
  [[ -z ${!secret:-} ]] || export TF_VAR_cdf_secret=${!secret}

  terraform workspace select -or-create "$site"
  terraform apply -var-file="sites/$site.tfvars"
)

for site; do
  promote "$site"
done

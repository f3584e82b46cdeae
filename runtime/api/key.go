package api

// RouteKeyRotation is the API path that replaces the key to the secrets.
const RouteKeyRotation = "/v1/key-rotations"

// KeyRotation is the outcome of replacing the key.
type KeyRotation struct {
	// Endpoints counts those whose secrets are now under the new key.
	Endpoints int `json:"endpoints"`
}

// Package e2e tests the built program with real Terraform, against the simulators.
package e2e

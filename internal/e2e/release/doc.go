// Package release runs the quickstart as a new user would: outside the checkout, and in an empty home.
package release

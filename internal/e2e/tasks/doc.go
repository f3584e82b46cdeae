// Package tasks tests what a task promises its users, through the command, the whole runtime and both simulators.
package tasks

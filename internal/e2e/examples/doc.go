// Package examples runs the scenarios and the functions in examples/ with the real program.
package examples

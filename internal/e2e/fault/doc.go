// Package fault tests that the built program loses, doubles and alters no value, whatever fails around it.
//
// Its flags are -faults and -seed. A seed fixes the faults, their order and the
// source's values, but not which request each fault meets.
package fault

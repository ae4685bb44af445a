// Package printhook lets package module call the printer of package ll, which imports it.
package printhook

import "fmt"

// Format returns the assembly of a valid module.Value, a type that this package cannot import. Package ll sets it during
// initialization; it is nil in a program without that package.
var Format func(value fmt.Stringer) string

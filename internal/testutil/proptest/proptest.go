// Package proptest makes property tests repeatable.
package proptest

import (
	"flag"
	"testing"

	_ "pgregory.net/rapid" // defines the flag that Main sets
)

// Main runs the tests with a fixed seed, unless -rapid.seed or RAPID_SEED gives another. Call it from TestMain.
func Main(m *testing.M) int {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // fails only on what is not a number
	}
	return m.Run()
}

package flow

import (
	"slices"
	"strings"
)

// DidNotBuild reports whether a test run failed before it got to the tests, in the words of go test, cargo, pytest,
// Maven or Gradle. Such a failure shows nothing about the behaviour that is missing.
func DidNotBuild(output string) bool {
	signs := []string{
		"[build failed]", "[setup failed]", "error: could not compile", " during collection !",
		"COMPILATION ERROR", "Compilation failed;",
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}

// Package e2e tests the built program against real git. Most of its tests are the scripts in testdata/script.
package e2e

// Package manual tests the README and docs/: their shell examples run as written, and their links lead somewhere.
package manual

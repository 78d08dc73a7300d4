// Package compat tests that what earlier versions wrote can still be read, and what they offered is still offered.
package compat

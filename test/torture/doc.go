// Package torture holds the tests that race, kill and starve the real program. They are short by default, and make
// torture runs them long.
package torture

//go:build failpoints

package failpoint

const tagged = true

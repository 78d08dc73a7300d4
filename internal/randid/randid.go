// Package randid makes short random ids.
package randid

import (
	"math/rand/v2"
	"time"
)

// alphabet is in byte order, and leaves out the letters that are mistaken for digits.
const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"

// New returns n random characters, five bits each. Ids prevent accidents and are no secrets, so the runtime's
// generator, which the operating system seeds, is enough.
func New(n int) string {
	id := make([]byte, n)
	for i := range id {
		id[i] = alphabet[rand.IntN(len(alphabet))]
	}
	return string(id)
}

// Timed returns an id that sorts by the microsecond of t.
func Timed(t time.Time) string {
	var id [11]byte
	micros := uint64(t.UnixMicro())
	for i := len(id) - 1; i >= 0; i-- {
		id[i] = alphabet[micros&31]
		micros >>= 5
	}
	return string(id[:]) + New(4)
}

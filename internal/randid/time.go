package randid

import (
	"strings"
	"time"
)

// TimeOf returns the time in an id that Timed made, or the zero time for other text.
func TimeOf(id string) time.Time {
	const digits = 11
	if len(id) < digits {
		return time.Time{}
	}
	var micros int64
	for i := range digits {
		digit := strings.IndexByte(alphabet, id[i])
		if digit < 0 {
			return time.Time{}
		}
		micros = micros<<5 | int64(digit)
	}
	return time.UnixMicro(micros).UTC()
}

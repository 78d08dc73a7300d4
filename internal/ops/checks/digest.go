package checks

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"lodestar/internal/ops"
	"lodestar/internal/settings"
)

// Digest sums up the checks of a moment, or returns "" if there are none. Whoever runs them takes it before, and
// compares it when storing the outcome: the push that stores it may be the first to hear of another clone's settings.
func Digest(c *ops.Call, ref ops.TaskRef, at settings.Moment) (string, error) {
	checks, err := At(c, ref, at)
	if err != nil || len(checks) == 0 {
		return "", err
	}
	data, err := json.Marshal(checks)
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), err
}

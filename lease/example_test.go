package lease_test

import (
	"fmt"
	"time"

	"lodestar/lease"
)

func Example() {
	noon := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	var slot lease.Slot

	fmt.Println("ada claims:", slot.Grant(lease.New("L1", "ada", noon, 15*time.Minute)))
	fmt.Println("bob claims:", slot.Grant(lease.New("L2", "bob", noon, 15*time.Minute)))
	fmt.Println("bob claims later:", slot.Grant(lease.New("L3", "bob", noon.Add(time.Hour), 15*time.Minute)))
	fmt.Println("ada writes:", slot.Fence("ada", "L1"))
	// Output:
	// ada claims: <nil>
	// bob claims: held by ada until 2026-01-02T12:15:00Z
	// bob claims later: <nil>
	// ada writes: lease lost
}

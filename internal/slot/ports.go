package slot

import (
	"context"
	"fmt"
	"hash/crc32"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// The ports lie above those that development servers choose, and below those of outgoing connections.
const (
	lowestPort = 20000
	portCount  = 12000
	portsEach  = 10
)

// preferredPort gives a slot the same ports each time, and starts each clone at a different place.
func preferredPort(clone string, number int) int {
	const blocks = portCount / portsEach
	start := int(crc32.ChecksumIEEE([]byte(clone)) % blocks)
	return lowestPort + (start+number)%blocks*portsEach
}

// machinePorts keeps a user's clones from each other's ports, also while nothing listens on them. Its directory has a
// file for each first port, which names the slot's record and counts as long as that agrees. Without a directory, as
// in a sandbox, only the ports that are in use are avoided.
type machinePorts struct {
	dir    string
	unlock func()
}

func claimsDir() string {
	cache, err := os.UserCacheDir()
	if chosen := os.Getenv("XDG_CACHE_HOME"); filepath.IsAbs(chosen) {
		cache, err = chosen, nil // also on macOS and Windows
	}
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "lodestar", "ports")
}

func lockPorts(ctx context.Context) machinePorts {
	without := machinePorts{unlock: func() {}}
	dir := claimsDir()
	if dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return without
	}
	// A stopped process of another clone must not hold this one up for good.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, _ := lock.TryLockContext(ctx, 2*time.Millisecond); !locked {
		return without
	}
	return machinePorts{dir: dir, unlock: func() { _ = lock.Unlock() }}
}

// claim returns the first of ten free ports, from preferred on, for the record that will be written at a path.
func (m machinePorts) claim(preferred int, taken map[int]bool, recordPath string) (int, error) {
	for step := 0; step < portCount; step += portsEach {
		first := lowestPort + (preferred-lowestPort+step)%portCount
		if taken[first] || m.isClaimed(first) || anyInUse(first) {
			continue
		}
		if m.dir != "" {
			_ = os.WriteFile(claimPath(m.dir, first), []byte(recordPath), 0o600) // as without a directory
		}
		return first, nil
	}
	if m.dir != "" { // clones that were left lying about have claimed all
		return machinePorts{}.claim(preferred, taken, recordPath)
	}
	return 0, fmt.Errorf("no %d ports in a row are free from %d to %d", portsEach, lowestPort, lowestPort+portCount-1)
}

func (m machinePorts) isClaimed(first int) bool {
	var record Record
	return readJSON(claimant(m.dir, first), &record) && record.Port == first
}

// claimant returns the path of the record that last claimed a port, or "".
func claimant(dir string, first int) string {
	if dir == "" {
		return ""
	}
	path, _ := os.ReadFile(claimPath(dir, first)) // usually there is no claim
	return string(path)
}

func claimPath(dir string, first int) string { return filepath.Join(dir, strconv.Itoa(first)) }

// dropClaim tidies up. A claim that stays does no harm once its record is gone.
func dropClaim(first int, recordPath string) {
	if dir := claimsDir(); claimant(dir, first) == recordPath {
		_ = os.Remove(claimPath(dir, first))
	}
}

// anyInUse reports whether one of ten ports is in use on loopback. Where no port at all can be bound, as without IPv6
// or in a sandbox, a failure says nothing about these.
func anyInUse(first int) bool {
	for _, host := range []string{"127.0.0.1", "::1"} {
		for port := first; port < first+portsEach; port++ {
			if canBind(host, port) {
				continue
			}
			if canBind(host, 0) {
				return true
			}
			break
		}
	}
	return false
}

func canBind(host string, port int) bool {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	return err == nil && listener.Close() == nil
}

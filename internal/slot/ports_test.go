package slot

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPortsThatAreInUseArePassedOver(t *testing.T) {
	first, err := machinePorts{}.claim(preferredPort(t.TempDir(), 1), nil, "")
	require.NoError(t, err)
	server, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(first+portsEach-1)))
	require.NoError(t, err)
	defer func() { _ = server.Close() }()

	next, err := machinePorts{}.claim(first, nil, "")
	require.NoError(t, err)
	assert.NotEqual(t, first, next)
}

func TestAnotherClonesPortsArePassedOverWhileItHasThem(t *testing.T) {
	ports := machinePorts{dir: t.TempDir()}
	theirs, ours := filepath.Join(t.TempDir(), "1.json"), filepath.Join(t.TempDir(), "1.json")
	first, err := ports.claim(preferredPort(theirs, 1), nil, theirs)
	require.NoError(t, err)
	require.NoError(t, writeJSON(theirs, Record{Slot: Slot{Number: 1, Port: first}}))

	next, err := ports.claim(first, nil, ours)
	require.NoError(t, err)
	assert.NotEqual(t, first, next)

	require.NoError(t, os.Remove(theirs))
	assert.False(t, ports.isClaimed(first))
}

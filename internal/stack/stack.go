// Package stack gives the main goroutine, while its stack is nearly empty, the room that a command needs. A program
// imports it for that effect alone.
//
// Go starts with a small stack and doubles it on demand. Each time it looks up every frame in tables that are spread
// over the binary, which in a new process means page faults. This package imports nothing, so that it is initialised
// before the libraries that would set that off.
package stack

// room makes the runtime choose a stack of 64 KB.
const room = 40 << 10

func init() { grow(0) }

// grow has a large frame, which the index that is not a constant keeps the compiler from dropping.
//
//go:noinline
func grow(i int) byte {
	var frame [room]byte
	frame[i] = 1
	return frame[room-1-i]
}

// Package cache keeps recently used immutable values within a bound.
package cache

import "sync"

// Cache is safe for concurrent use. It keeps two generations and drops the older one whole, which approximates
// least-recently-used eviction with no bookkeeping on a hit.
type Cache[K comparable, V any] struct {
	mu         sync.Mutex
	young, old map[K]item[V]
	size, half int
}

type item[V any] struct {
	value V
	size  int
}

// itemOverhead keeps many tiny values from escaping the bound.
const itemOverhead = 128

// New returns a cache that holds about limit bytes.
func New[K comparable, V any](limit int) *Cache[K, V] {
	return &Cache[K, V]{young: map[K]item[V]{}, half: limit / 2}
}

// Get returns the value under key, if it is still held.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	it, ok := c.young[key]
	if !ok {
		it, ok = c.old[key]
		if ok {
			c.add(key, it)
		}
	}
	return it.value, ok
}

// Put offers a value that takes size bytes.
func (c *Cache[K, V]) Put(key K, value V, size int) {
	if size > c.half {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, item[V]{value, size + itemOverhead})
}

func (c *Cache[K, V]) add(key K, it item[V]) {
	if c.size+it.size > c.half {
		c.old = c.young
		c.young = map[K]item[V]{}
		c.size = 0
	}
	c.young[key] = it
	c.size += it.size
}

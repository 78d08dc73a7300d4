// Package gitstore keeps versioned trees of files on git refs.
//
// [Open] a repository, and pick a ref outside refs/heads, such as refs/myapp/state. Its files never appear in a
// checkout, all worktrees share them, and plain git can show, fetch and push them. [Store.Log] and [Diff] read their
// history, and [Store.Watch] waits for changes. A program that writes often calls [Store.Pack] whenever
// [Store.PackDue] says so.
//
// [Store.View] reads one snapshot of a ref, taking no lock and writing nothing. [Store.Update] changes it by one commit
// and a compare-and-swap: the change is there whole or not at all, under kill -9 and power loss, and once acknowledged
// it stays. Git may fetch, repack and collect garbage in the same repository meanwhile.
//
// # Back ends
//
// The "native" back end reads and writes objects in place, reads refs, and moves them by git's locking protocol.
// Only a ref in a reftable, a deletion and a ref with a reflog are moved by git. The "git" back end runs git's plumbing
// for everything. It is chosen for partial clones and unknown repository extensions, and by LODESTAR_BACKEND=git. Both
// write the same commits, unsigned and without running hooks.
//
// Only the repository's own configuration is read, core.fsync and core.sharedRepository included.
//
// # Failpoints
//
// This module's tests can break a write at each of these points, given in order:
//
//	queued           Update holds the ref's queue lock
//	ref-stage        the ref's new value is in a file of ours (native)
//	object-write     an object is in a temporary file, or about to be handed to git
//	object-sync      before the temporary files are synced (native)
//	object-rename    an object has its name (native)
//	object-dir-sync  before the objects' directories are synced
//	ref-link         before git's lock is taken (native)
//	ref-locked       git's lock is held (native)
//	ref-rename       before the ref moves
//	ref-dir-sync     the ref has moved, but is not yet durable
//	pack-written     Pack has a new pack of loose objects
//	pack-joined      Pack has joined small packs
//	pack-remove      Pack is removing a joined pack
//	pack-prune       Pack is removing loose copies
//
// Failing "watch-start" makes Watch poll.
package gitstore

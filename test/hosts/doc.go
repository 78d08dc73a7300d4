// Package hosts takes the real agent programs through lodestar run, against a scripted model. Run it with
// make test-hosts. The programs get a made-up key, a new home, none of this machine's environment, and no network
// but loopback.
package hosts

package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// benchWaiting times how soon a command that waits hears of the change that it waits for.
func benchWaiting(b *bench) {
	dir := b.newRepo("waiting", 100)
	output(b.lodestar(dir, "agent", "join", "--name", "waiter"))
	asWaiter := func(args ...string) *exec.Cmd { return b.lodestar(dir, append(args, "--agent", "waiter")...) }
	var messages, claims samples
	for i := range b.size(15, 3) {
		word := fmt.Sprint("round-", i)
		send := b.lodestar(dir, "msg", "send", "--to", "agent:waiter", "--text", word, "--agent", "ada")
		messages.add(untilWoken(asWaiter("msg", "inbox", "--wait", "1m"), send, word))
		var inbox struct{ Data struct{ Cursor string } }
		check(json.Unmarshal([]byte(output(asWaiter("msg", "inbox"))), &inbox))
		output(asWaiter("msg", "ack", inbox.Data.Cursor))
		create := b.lodestar(dir, "task", "create", word, "--agent", "ada")
		claims.add(untilWoken(asWaiter("task", "claim", "--next", "--wait", "1m"), create, word))
	}
	table("Commands that wait", "Waiter", "Change", "Median", "Slowest")
	row(code("msg inbox --wait"), code("msg send"), millis(messages.median()), millis(slices.Max(messages)))
	row(code("task claim --next --wait"), code("task create"), millis(claims.median()), millis(slices.Max(claims)))
}

// untilWoken returns the time from starting the change to the end of the waiter, whose reply has to hold word.
func untilWoken(waiter, change *exec.Cmd, word string) time.Duration {
	const timeToFallAsleep = 200 * time.Millisecond
	var reply strings.Builder
	waiter.Stdout = &reply
	check(waiter.Start())
	time.Sleep(timeToFallAsleep)
	start := time.Now()
	output(change)
	check(waiter.Wait())
	took := time.Since(start)
	if !strings.Contains(reply.String(), word) {
		check(fmt.Errorf("%s did not hear of %s: %.2000s", waiter, word, reply.String()))
	}
	return took
}

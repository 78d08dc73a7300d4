// Command lodestar-worker is Lodestar's built-in worker, for people who have only an API key.
package main

import (
	"os"

	"lodestar/internal/notify"
	"lodestar/internal/ops/report"
	"lodestar/internal/worker/command"
	"lodestar/internal/worker/provider"
)

func main() {
	if notify.IsSender(os.Args[1:]) {
		os.Exit(report.SendNotices(os.Stdin))
	}
	os.Exit(command.Main(provider.Open))
}

// Command lodestar-worker is Lodestar's built-in worker, for people who have only an API key.
package main

import (
	"os"

	"lodestar/internal/worker/command"
	"lodestar/internal/worker/provider"
)

func main() { os.Exit(command.Main(provider.Open)) }

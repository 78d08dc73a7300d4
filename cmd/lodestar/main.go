// Command lodestar coordinates coding agents in one git repository.
package main

import (
	"os"

	"lodestar/internal/cli"
)

func main() { os.Exit(cli.Main()) }

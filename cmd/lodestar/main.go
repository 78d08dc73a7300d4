// Command lodestar coordinates coding agents in one git repository.
package main

import (
	"os"

	"lodestar/internal/cli"
	_ "lodestar/internal/stack" // shortens every start
)

func main() { os.Exit(cli.Main()) }

// Command lodestar-context finds the code that a task is about.
package main

import (
	"os"

	"lodestar/internal/search/program"
)

func main() { os.Exit(program.Main()) }

package apikey

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"lodestar/internal/gitcmd"
)

// passSetting is the git setting that names variables to leave in the environment. It is no part of the state, which
// can come from a remote.
const passSetting = "lodestar.passEnv"

// withdrawn has the values that Withdraw took or passed on, by name. Like the environment, it belongs to the whole
// process.
var withdrawn sync.Map

// Withdraw takes variables out of this process's environment, so that nothing it starts inherits them. It leaves those
// that git's configuration at dir passes on.
func Withdraw(ctx context.Context, dir string, variables []string) error {
	unset := func(name string) bool { return os.Getenv(name) == "" }
	variables = slices.DeleteFunc(slices.Clone(variables), unset)
	if len(variables) == 0 {
		return nil
	}
	passed, err := gitcmd.In(dir).Fields(ctx, "config", "-z", "--get-all", passSetting)
	const notConfigured = 1
	if err != nil && gitcmd.ExitCode(err) != notConfigured {
		return fmt.Errorf("read %s: %w", passSetting, err)
	}
	for _, name := range variables {
		withdrawn.Store(name, lookUp(name))
		if slices.Contains(passed, name) {
			continue
		}
		if err := os.Unsetenv(name); err != nil {
			return err
		}
	}
	return nil
}

// Environ returns NAME=value pairs for those of the variables that are set or were withdrawn. They are for a program
// that has to reach a model.
func Environ(variables ...string) (pairs []string) {
	for _, name := range variables {
		if value := lookUp(name); value != "" {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// lookUp returns a variable's value, also after it was withdrawn.
func lookUp(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	stored, _ := withdrawn.Load(name)
	value, _ := stored.(string)
	return value
}

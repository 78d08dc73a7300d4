package cli

import "runtime/debug"

// version returns the module's version as the Go toolchain recorded it, which names the commit between releases.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

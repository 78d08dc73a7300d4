package cli

import (
	"cmp"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"lodestar/internal/ops"
)

// The Makefile sets these through the linker.
var linkedVersion, linkedCommit string

// Version is the data of --version.
type Version struct {
	Version string `json:"version"`
	// Commit ends in "-dirty" if the checkout had changes, and is "unknown" if there was no checkout.
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// thisBuild prefers what the linker was told to what the Go toolchain recorded.
func thisBuild() Version {
	var module, commit, dirty string
	if info, ok := debug.ReadBuildInfo(); ok {
		if number, ok := strings.CutPrefix(info.Main.Version, "v"); ok {
			module = number
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				commit = setting.Value
			} else if setting.Key == "vcs.modified" && setting.Value == "true" {
				dirty = "-dirty"
			}
		}
	}
	return Version{
		Version: cmp.Or(linkedVersion, module, "0.0.0-dev"), Commit: cmp.Or(linkedCommit, commit+dirty, "unknown"),
		Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

func version() string { return thisBuild().Version }

// versionCommand is another way to write --version, which is the one that help lists.
func (a *app) versionCommand() *cobra.Command {
	const summary = "Print the version and the commit"
	return &cobra.Command{
		Use: "version", Short: summary, Args: cobra.NoArgs, Hidden: true,
		Run: func(cmd *cobra.Command, _ []string) {
			if a.explain {
				a.printExplanation(explanation{cmd.CommandPath(), summary, "The same as --version.", cmd.CommandPath()})
				return
			}
			a.printVersion()
		},
	}
}

func (a *app) printVersion() {
	if a.schema {
		a.printSchema(reflect.TypeFor[ops.Reply[Version]]())
		return
	}
	show(a, success(new(thisBuild())), func(p *printer, v *Version) {
		p.line("lodestar %s (commit %s, %s, %s)", v.Version, v.Commit, v.Go, v.Platform)
	})
}

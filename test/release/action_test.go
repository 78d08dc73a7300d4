//go:build unix

package release

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

const linuxArchive = "lodestar_1.2.3_linux_amd64.tar.gz"

type step struct{ Name, Run string }

// outcome is what a step printed, and the directory that it added to the job's PATH.
type outcome struct {
	output, path string
	err          error
}

func actionScript(t *testing.T) string {
	t.Helper()
	var action struct{ Runs struct{ Steps []step } }
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "../../action.yml")), &action))
	require.Len(t, action.Runs.Steps, 1)
	return action.Runs.Steps[0].Run
}

// runStep runs shell lines as a runner does for `shell: bash`. Later entries of env replace earlier ones.
func runStep(t *testing.T, dir, script string, env ...string) outcome {
	t.Helper()
	temp := filepath.Join(t.TempDir(), "runner temp")
	pathFile := filepath.Join(temp, "path")
	write(t, pathFile, "")
	cmd := exec.Command(need(t, "bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir = dir
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + temp, "RUNNER_TEMP=" + temp, "GITHUB_PATH=" + pathFile,
		"RUNNER_OS=Linux", "RUNNER_ARCH=X64",
	}, env...)
	out, err := cmd.CombinedOutput()
	return outcome{output: string(out), path: strings.TrimSpace(read(t, pathFile)), err: err}
}

// installWithTheAction installs this machine's archive from a directory, and returns where its programs are.
func installWithTheAction(t *testing.T, dir, version string) string {
	t.Helper()
	system := map[string]string{"linux": "Linux", "darwin": "macOS"}[runtime.GOOS]
	processor := map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH]
	got := runStep(t, dir, actionScript(t), "DIRECTORY=.", "VERSION="+version, "RUNNER_OS="+system,
		"RUNNER_ARCH="+processor)
	require.NoError(t, got.err, got.output)
	return got.path
}

// smallRelease returns a directory with archives of version 1.2.3. In each, lodestar prints the archive's platform.
func smallRelease(t *testing.T) string {
	t.Helper()
	dir, tree := filepath.Join(t.TempDir(), "release files"), t.TempDir()
	require.NoError(t, os.Mkdir(dir, 0o755))
	formats := map[string]string{"linux_amd64": "tar.gz", "darwin_arm64": "tar.gz", "windows_amd64": "zip"}
	run(t, tree, "git", "init", "-q")
	var checksums strings.Builder
	for platform, format := range formats {
		name := "lodestar_1.2.3_" + platform
		archive := name + "." + format
		write(t, filepath.Join(tree, "lodestar"), "#!/bin/sh\necho "+platform+"\n")
		run(t, tree, "git", "add", "lodestar")
		id := strings.TrimSpace(run(t, tree, "git", "write-tree"))
		run(t, tree, "git", "archive", "--prefix", name+"/", "-o", filepath.Join(dir, archive), id)
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256([]byte(read(t, dir, archive))), archive)
	}
	write(t, filepath.Join(dir, "checksums.txt"), checksums.String())
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
}

func TestActionInstallsTheRunnersArchive(t *testing.T) {
	release := smallRelease(t)
	for platform, env := range map[string][]string{
		"linux_amd64":   {"VERSION=1.2.3", "DIRECTORY=" + release},
		"darwin_arm64":  {"VERSION=v1.2.3", "DIRECTORY=release files", "RUNNER_OS=macOS", "RUNNER_ARCH=ARM64"},
		"windows_amd64": {"VERSION=v1.2.3", "DIRECTORY=release files/", "RUNNER_OS=Windows"},
	} {
		t.Run(platform, func(t *testing.T) {
			if platform == "windows_amd64" {
				need(t, "unzip")
			}
			got := runStep(t, filepath.Dir(release), actionScript(t), env...)
			require.NoError(t, got.err, got.output)
			assert.Equal(t, platform+"\n", run(t, release, filepath.Join(got.path, "lodestar")))
		})
	}
}

func TestActionRefuses(t *testing.T) {
	notAnArchive := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte("text")), linuxArchive)
	for name, c := range map[string]struct {
		env   []string
		files map[string]string
		want  string
	}{
		"a changed archive": {files: map[string]string{linuxArchive: "text"}, want: "but checksums.txt lists"},
		"a wrong checksum":  {files: map[string]string{"checksums.txt": notAnArchive}, want: "but checksums.txt lists"},
		"no checksum":       {files: map[string]string{"checksums.txt": ""}, want: "does not list " + linuxArchive},
		"a broken archive": {
			files: map[string]string{linuxArchive: "text", "checksums.txt": notAnArchive}, want: "could not be unpacked",
		},
		"no version":        {env: []string{"VERSION="}, want: "Set the input 'version'"},
		"a branch":          {env: []string{"VERSION=main"}, want: "'main' is not a version"},
		"shell text":        {env: []string{"VERSION=1.2.3\n$(echo x)"}, want: "'1.2.3 $(echo x)' is not a version"},
		"a missing version": {env: []string{"VERSION=9.9.9"}, want: "has no lodestar_9.9.9_linux_amd64.tar.gz"},
		"a wrong directory": {env: []string{"DIRECTORY=not here"}, want: "The directory 'not here' has no"},
		"another processor": {env: []string{"RUNNER_ARCH=X86"}, want: "no archive for the processor X86"},
		"a wrong repository": {
			env: []string{"DIRECTORY=", "REPOSITORY=lodestar"}, want: "must be OWNER/NAME, not 'lodestar'",
		},
	} {
		t.Run(name, func(t *testing.T) {
			release := smallRelease(t)
			for file, text := range c.files {
				write(t, filepath.Join(release, file), text)
			}
			got := runStep(t, release, actionScript(t), append([]string{"VERSION=1.2.3", "DIRECTORY=."}, c.env...)...)
			require.Error(t, got.err, got.output)
			assert.Contains(t, got.output, "::error::")
			assert.Contains(t, got.output, c.want)
			assert.Empty(t, got.path)
		})
	}
}

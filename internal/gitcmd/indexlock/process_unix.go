//go:build unix

package indexlock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

func madeByThisUser(file fs.FileInfo) bool {
	stat, ok := file.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// listProcesses returns this user's live processes.
func listProcesses(ctx context.Context) ([]process, error) {
	if runtime.GOOS == "linux" {
		return listFromProc()
	}
	return listFromLsof(ctx)
}

func listFromProc() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var running []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue // not a process
		}
		p, err := readProc(pid)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
			continue // it has ended
		}
		// A program may hide all but its name, as ssh-agent does.
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		if p.name != "" {
			running = append(running, p)
		}
	}
	return running, nil
}

// readProc describes a process as far as it can be read. Another user's has no name.
func readProc(pid int) (process, error) {
	p := process{pid: pid}
	root := filepath.Join("/proc", strconv.Itoa(pid))
	stat, err := os.Stat(root)
	if err != nil || !madeByThisUser(stat) {
		return p, err
	}
	name, err := os.ReadFile(filepath.Join(root, "comm"))
	if err != nil {
		return p, err
	}
	p.name = strings.TrimSuffix(string(name), "\n")
	p.dir, err = os.Readlink(filepath.Join(root, "cwd"))
	if err != nil {
		return p, err
	}
	descriptors, err := os.ReadDir(filepath.Join(root, "fd"))
	if err != nil {
		return p, err
	}
	for _, descriptor := range descriptors {
		// This fails for a file that was closed meanwhile.
		if file, err := os.Readlink(filepath.Join(root, "fd", descriptor.Name())); err == nil {
			p.files = append(p.files, file)
		}
	}
	for _, part := range []string{"cmdline", "environ"} {
		content, err := os.ReadFile(filepath.Join(root, part))
		if err != nil {
			return p, err
		}
		p.given += string(content)
	}
	return p, nil
}

// listFromLsof reads lsof's output for programs, in which each line starts with a letter that says what it holds.
func listFromLsof(ctx context.Context) ([]process, error) {
	out, err := exec.CommandContext(ctx, "lsof", "-nPw", "-Fpcfn", "-u", strconv.Itoa(os.Geteuid())).Output()
	if err != nil {
		return nil, err
	}
	var running []process
	var descriptor string
	for line := range strings.Lines(string(out)) {
		field, value := line[0], strings.TrimSuffix(line[1:], "\n")
		if field == 'p' {
			pid, err := strconv.Atoi(value)
			if err != nil {
				return nil, err
			}
			running = append(running, process{pid: pid})
		}
		if len(running) == 0 {
			continue
		}
		p := &running[len(running)-1]
		switch {
		case field == 'c':
			p.name = value
		case field == 'f':
			descriptor = value
		case field == 'n' && descriptor != "cwd":
			p.files = append(p.files, value)
		case field == 'n' && !strings.Contains(value, `\`): // a name with escapes cannot be compared
			p.dir = value
		}
	}
	return running, nil
}

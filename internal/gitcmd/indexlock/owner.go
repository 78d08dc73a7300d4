package indexlock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// lockFile is an index.lock as it was when it was read.
type lockFile struct {
	gitDir string
	stat   fs.FileInfo
	marked bool
}

// read returns a checkout's lock, or nil if there is none.
func read(gitDir string) (*lockFile, error) {
	stat, err := os.Lstat(Path(gitDir))
	var content []byte
	if err == nil && stat.Size() == int64(len(mark)) {
		content, err = os.ReadFile(Path(gitDir))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &lockFile{gitDir: gitDir, stat: stat, marked: string(content) == mark}, nil
}

// requireAbandoned returns *HeldError unless the lock is marked or its owner is known to be dead.
func (l *lockFile) requireAbandoned(ctx context.Context) error {
	if l.marked {
		return nil
	}
	// What cannot be found out proves nothing, and the remedy is the same as for any lock of unknown origin.
	checkout, err := checkoutToSearch(l.gitDir)
	if err != nil {
		return &HeldError{Path: Path(l.gitDir)}
	}
	pid, err := l.findOwner(ctx, checkout)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil || pid != 0 {
		return &HeldError{Path: Path(l.gitDir), PID: pid}
	}
	return nil
}

// process is what the system tells of a running program. Its paths have no symbolic links.
type process struct {
	pid  int
	name string
	// dir is the working directory, and empty if it cannot be seen.
	dir   string
	files []string
	// given holds the arguments and the environment, where the system shows them.
	given string
}

var errOwnerUnknown = errors.New("the owner of the lock may be out of sight")

// findOwner returns a process that has the lock open or, if a checkout is given, a git that is working there. It
// returns 0 if there is none, and fails if that cannot be known.
func (l *lockFile) findOwner(ctx context.Context, checkout string) (pid int, err error) {
	if !madeByThisUser(l.stat) {
		return 0, errOwnerUnknown
	}
	gitDir, err := realPath(l.gitDir)
	if err != nil {
		return 0, err
	}
	running, err := listProcesses(ctx)
	if err != nil {
		return 0, err
	}
	if !slices.ContainsFunc(running, func(p process) bool { return p.pid == os.Getpid() }) {
		return 0, errOwnerUnknown // a list without this process is not to be trusted
	}
	for _, p := range running {
		if slices.Contains(p.files, Path(gitDir)) || checkout != "" && p.isGitWorkingIn(checkout, gitDir) {
			return p.pid, nil
		}
	}
	return 0, nil
}

func (p process) isGitWorkingIn(checkout, gitDir string) bool {
	if p.name != "git" && !strings.HasPrefix(p.name, "git-") {
		return false
	}
	return p.dir == "" || within(p.dir, checkout) || within(p.dir, gitDir) || strings.Contains(p.given, gitDir+"\x00")
}

// checkoutToSearch returns the top of the checkout that gitDir belongs to. It fails for a main checkout that has no
// note from Begin, and for a checkout that is not where it is on record.
func checkoutToSearch(gitDir string) (string, error) {
	content, err := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	if errors.Is(err, fs.ErrNotExist) {
		content, err = os.ReadFile(filepath.Join(gitDir, inUseNote))
	}
	if err != nil {
		return "", err
	}
	link := strings.TrimRight(string(content), "\r\n")
	if !filepath.IsAbs(link) {
		link = filepath.Join(gitDir, link)
	}
	return realPath(filepath.Dir(link))
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, dir+string(filepath.Separator))
}

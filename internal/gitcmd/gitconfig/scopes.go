package gitconfig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/gitcmd"
)

// Own reads the repository's own configuration: the file in commonDir, and the settings of the worktree at gitDir.
func Own(commonDir, gitDir string) (Config, error) {
	config, err := Load(filepath.Join(commonDir, "config"))
	if err != nil || !True(config.Value("extensions.worktreeConfig")) {
		return config, err
	}
	worktree, err := Load(filepath.Join(gitDir, "config.worktree"))
	return append(config, worktree...), err
}

// Lookup returns the value that git would use for a key, from the system's files, the user's, the repository's own
// configuration and the environment. With no gitDir and no own configuration it reads what git calls the protected
// scopes. It starts git only for a key that is set behind a condition, or with git -c.
func Lookup(gitDir string, own Config, key string) (value string, ok bool, err error) {
	var all Config
	for _, path := range outerFiles() {
		config, err := Load(path)
		if os.IsPermission(err) {
			continue // as git does, for a process that runs with another user's HOME
		}
		if err != nil {
			return "", false, err
		}
		all = append(all, config...)
	}
	last, ok := slices.Concat(all, own, fromEnvironment()).last(key)
	onCommandLine := strings.Contains(strings.ToLower(os.Getenv("GIT_CONFIG_PARAMETERS")), strings.ToLower(key))
	if last.Conditional || onCommandLine {
		return askGit(gitDir, key)
	}
	return last.Value, ok, nil
}

// outerFiles returns the system's file and then the user's.
func outerFiles() []string {
	var files []string
	if !True(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		files = append(files, systemFile())
	}
	if named, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		return append(files, named)
	}
	home := homeDir()
	if base := os.Getenv("XDG_CONFIG_HOME"); base != "" {
		files = append(files, filepath.Join(base, "git", "config"))
	} else if home != "" {
		files = append(files, filepath.Join(home, ".config", "git", "config"))
	}
	if home != "" {
		files = append(files, filepath.Join(home, ".gitconfig"))
	}
	return files
}

// systemFile returns etc/gitconfig below the prefix that git is installed in, if it is there, and else the one in /etc.
func systemFile() string {
	if named, ok := os.LookupEnv("GIT_CONFIG_SYSTEM"); ok {
		return named
	}
	if program, err := exec.LookPath("git"); err == nil {
		path := filepath.Join(filepath.Dir(filepath.Dir(program)), "etc", "gitconfig")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return "/etc/gitconfig"
}

func fromEnvironment() Config {
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // unset means none
	var config Config
	for i := range count {
		key, ok := os.LookupEnv("GIT_CONFIG_KEY_" + strconv.Itoa(i))
		if !ok {
			break
		}
		config = append(config, Setting{Key: canonical(key), Value: os.Getenv("GIT_CONFIG_VALUE_" + strconv.Itoa(i))})
	}
	return config
}

func askGit(gitDir, key string) (value string, ok bool, err error) {
	if _, err := os.Stat(gitDir); err != nil {
		gitDir = os.DevNull // git then reads no repository's configuration
	}
	config, err := listByGit(gitcmd.Git{}.WithEnv("GIT_DIR=" + gitDir))
	last, ok := config.last(key)
	return last.Value, ok, err
}

func listByGit(git gitcmd.Git, options ...string) (Config, error) {
	fields, err := git.Fields(context.Background(), append([]string{"config", "--list", "-z"}, options...)...)
	if err != nil {
		return nil, err
	}
	config := make(Config, len(fields))
	for i, field := range fields {
		key, value, assigned := strings.Cut(field, "\n")
		if !assigned {
			value = "true"
		}
		config[i] = Setting{Key: key, Value: value}
	}
	return config, nil
}

// homeDir prefers HOME also on Windows, as git does. It returns "" if there is no home directory.
func homeDir() string {
	if home := os.Getenv("HOME"); home != "" {
		return home
	}
	home, _ := os.UserHomeDir()
	return home
}

// ExpandPath replaces a leading ~ or ~user with that home directory, as git does in a setting that is a path.
func ExpandPath(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path, nil
	}
	name, rest, _ := strings.Cut(rest, "/")
	home := homeDir()
	if name != "" {
		account, err := user.Lookup(name)
		if err != nil {
			return "", fmt.Errorf("expand %q: %w", path, err)
		}
		home = account.HomeDir
	}
	if home == "" {
		return "", fmt.Errorf("expand %q: HOME is not set", path)
	}
	return filepath.Join(home, rest), nil
}

package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/indexlock"
)

// These files, in the git directory of a worktree that may become a spare, say how git wrote its files.
const (
	// writtenIndex is the index as it was before anyone had the worktree. By it git knows every file that has been
	// touched since, whatever was committed or hidden by a flag, and also if only its line endings differ.
	writtenIndex = "lodestar-written"
	// writtenUnder is the result of checkoutRules at that time.
	writtenUnder = "lodestar-written-under"
)

// fill writes the files of a worktree that nobody has been given yet. from is nil unless it has those of a spare.
func (r Repo) fill(ctx context.Context, info Info, spares Spares, from *taken) error {
	if err := copyKeys(r.GitDir, info.GitDir); err != nil {
		return err
	}
	// A lock here is from an earlier call, whose git may outlive it.
	if err := indexlock.Clear(ctx, info.GitDir); err != nil {
		return err
	}
	if spares.Dir == "" {
		return fillAfresh(ctx, info)
	}
	rules, err := r.checkoutRules(ctx, info)
	if err != nil {
		return err
	}
	// Whatever is wrong with a spare, the worktree can be made without it.
	if from == nil || switchFiles(ctx, info, from, rules) != nil {
		if err := fillAfresh(ctx, info); err != nil {
			return err
		}
	}
	return noteWritten(info, rules)
}

// fillAfresh writes every file, after deleting any that came from a spare.
func fillAfresh(ctx context.Context, info Info) error {
	index, marker := filepath.Join(info.GitDir, "index"), filepath.Join(info.GitDir, takingSpare)
	if exists(marker) {
		err := errors.Join(sweep(info.Path, nil, nil), os.RemoveAll(index), writeFields(info.GitDir, providedFile, nil))
		if err != nil {
			return err
		}
		if err := os.RemoveAll(filepath.Join(info.GitDir, inheritedFile)); err != nil {
			return err
		}
		if err := os.Remove(marker); err != nil {
			return err
		}
	}
	if exists(index) {
		return gitcmd.In(info.Path).Run(ctx, "checkout-index", "--all", "--force", "--index")
	}
	return checkOutHead(ctx, gitcmd.In(info.Path))
}

func checkOutHead(ctx context.Context, git gitcmd.Git) error {
	// A split index could not be read without the git directory in which it was made.
	git = git.WithConfig("core.splitIndex=false")
	return git.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
}

// switchFiles turns the files of a spare into those of HEAD.
func switchFiles(ctx context.Context, info Info, from *taken, rules string) error {
	// No setting may keep git from seeing that a file was touched.
	git := gitcmd.In(info.Path).WithConfig("core.fsmonitor=false", "core.trustctime=true", "core.checkStat=default")
	if readLine(info.GitDir, writtenUnder) != rules || attributesDiffer(ctx, git) {
		if err := os.RemoveAll(filepath.Join(info.GitDir, "index")); err != nil {
			return err
		}
	}
	written, err := git.Fields(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	if err := sweep(info.Path, written, from.ignored); err != nil {
		return err
	}
	if err := checkOutHead(ctx, git); err != nil {
		return err
	}
	if err := failpoint.Hit("worktree.spare-switched"); err != nil {
		return err
	}
	if err := settleIgnored(ctx, info, from); err != nil {
		return err
	}
	return os.Remove(filepath.Join(info.GitDir, takingSpare))
}

// attributesDiffer reports whether HEAD may have git write a file otherwise than the tree in the index did.
func attributesDiffer(ctx context.Context, git gitcmd.Git) bool {
	return git.Run(ctx, "diff-index", "--cached", "--quiet", "HEAD", "--", "*.gitattributes", ".lfsconfig") != nil
}

// settleIgnored deletes the files of a spare that HEAD no longer ignores, and remembers which of the rest set-up made.
func settleIgnored(ctx context.Context, info Info, from *taken) error {
	if len(from.ignored) == 0 {
		return nil
	}
	isGone := func(name string) bool {
		return behindNonDirectory(info.Path, filepath.Clean(name)) || !exists(filepath.Join(info.Path, name))
	}
	present := slices.DeleteFunc(slices.Concat(from.ignored, from.provided), isGone)
	ignored, err := ignoredAmong(ctx, info.Path, present)
	if err != nil {
		return err
	}
	if len(ignored) < len(present) {
		if err := deleteUnignored(ctx, info.Path); err != nil {
			return err
		}
	}
	if err := writeFields(info.GitDir, inheritedFile, present); err != nil {
		return err
	}
	slices.Sort(ignored)
	provided := slices.DeleteFunc(from.provided, func(name string) bool {
		_, isIgnored := slices.BinarySearch(ignored, name)
		return !isIgnored
	})
	return writeFields(info.GitDir, providedFile, provided)
}

// deleteUnignored deletes the untracked files of a checkout whose submodules have yet to be filled. Git clean passes
// over those that lie where a submodule goes.
func deleteUnignored(ctx context.Context, top string) error {
	tracked, err := gitcmd.In(top).Fields(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range tracked {
		if !strings.HasPrefix(entry, "160000 ") {
			continue
		}
		_, name, _ := strings.Cut(entry, "\t")
		dir := filepath.Join(top, name)
		if behindNonDirectory(top, name) || !exists(dir) {
			continue
		}
		if err := errors.Join(removeTree(dir), os.Mkdir(dir, 0o777)); err != nil {
			return err
		}
	}
	return gitcmd.In(top).Run(ctx, "clean", "-ffdq")
}

// noteWritten records how the files of a worktree were written. The index of a sparse checkout does not say which
// files there are, so it is of no use to the next.
func noteWritten(info Info, rules string) error {
	written := filepath.Join(info.GitDir, writtenIndex)
	if err := os.RemoveAll(written); err != nil || exists(filepath.Join(info.GitDir, "info", "sparse-checkout")) {
		return err
	}
	if err := replaceFile(filepath.Join(info.GitDir, writtenUnder), rules); err != nil {
		return err
	}
	return copyIndexTo(filepath.Join(info.GitDir, "index"), written)
}

// checkoutRules returns a digest of what, besides the tree, decides how git writes a worktree's files.
func (r Repo) checkoutRules(ctx context.Context, info Info) (string, error) {
	rules, err := gitcmd.In(info.Path).Fields(ctx, "config", "-z", "--get-regexp", `^(attr|core|filter|lfs)\.`)
	if err != nil && gitcmd.ExitCode(err) != 1 {
		return "", err
	}
	rules = append(rules,
		contentDigest(usersAttributes(rules)),
		contentDigest(filepath.Join(r.GitDir, "info", "attributes")),
		contentDigest(filepath.Join(info.GitDir, "info", "sparse-checkout")),
		os.Getenv("GIT_LFS_SKIP_SMUDGE"))
	sum := sha256.Sum256([]byte(strings.Join(rules, "\x00")))
	return hex.EncodeToString(sum[:]), nil
}

// usersAttributes returns the file with the attributes for all of the user's repositories.
func usersAttributes(settings []string) string {
	home := os.Getenv("HOME")
	file := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "attributes")
	for _, setting := range settings {
		if value, ok := strings.CutPrefix(setting, "core.attributesfile\n"); ok {
			file = value
		}
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = filepath.Join(home, rest)
	}
	return physicalPath(file)
}

package ops

import (
	"slices"

	"lodestar/internal/workspace/admission"
)

// Remedies returns the commands that mend the problems which need no judgement, in the worktree at dir.
func Remedies(dir string, problems []admission.Problem) []Next {
	type cause struct {
		kind   admission.Kind
		commit string
		since  string
	}
	var causes []cause
	paths := map[cause][]string{}
	for _, p := range problems {
		key := cause{p.Kind, p.Commit, p.Since}
		if p.Path == "" {
			continue
		}
		if paths[key] == nil {
			causes = append(causes, key)
		}
		paths[key] = append(paths[key], p.Path)
	}
	var hints []Next
	for _, key := range causes {
		onPaths := func(args ...string) Next {
			hint := GitCmd(dir, slices.Concat([]string{"--literal-pathspecs"}, args, []string{"--"}, paths[key])...)
			hint.Intent = "git." + args[0]
			return hint
		}
		andCommit := func(hint Next, message string) Next {
			hint.Cmd += " && " + GitCmd(dir, "commit", "--quiet", "-m", message).Cmd
			return hint
		}
		switch key.kind {
		case admission.LostWork:
			hints = append(hints, GitCmd(dir, "merge", "--no-edit", key.commit))
		case admission.Overruled, admission.NotReinstated:
			hints = append(hints, GitCmd(dir, "revert", "--no-edit", key.commit))
		case admission.Provided, admission.NoSubmodule:
			mend := onPaths("rm", "-r", "-f", "--quiet", "--cached")
			hints = append(hints, andCommit(mend, "Take out what is no part of the work"))
		case admission.SetUpEdit:
			mend := onPaths("restore", "--staged", "--source="+key.commit)
			hints = append(hints, andCommit(mend, "Take out what set-up changed"))
		case admission.Undone:
			mend := onPaths("restore", "--staged", "--worktree", "--source="+key.commit)
			hints = append(hints, andCommit(mend, "Restore others' changes"))
		case admission.PartlyUndone:
			redo := onPaths("diff-tree", "--patch", "--binary", key.since, key.commit)
			redo.Cmd += " | " + GitCmd(dir, "apply", "--3way").Cmd
			hints = append(hints, andCommit(redo, "Restore others' changes"))
		case admission.TakenOff:
			undo := onPaths("diff-tree", "--patch", "--binary", "-R", "--root", "--no-commit-id", key.commit)
			undo.Cmd += " | " + GitCmd(dir, "apply", "--3way").Cmd
			hints = append(hints, andCommit(undo, "Take out what the target no longer has"))
		}
	}
	return hints
}

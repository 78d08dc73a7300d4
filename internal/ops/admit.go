package ops

import (
	"errors"
	"path"
	"path/filepath"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace/admission"
	"lodestar/worktree"
)

// AllowRequest overrules refusals of a tree.
type AllowRequest struct {
	Allow []string `json:"allow,omitempty" value:"PATH" jsonschema:"commit this path although it was refused or left out; the exception is recorded"`
}

// AllowedPaths returns the allowed paths as git names them. A worker may not overrule the refusal of its own work.
func (c *Call) AllowedPaths(r AllowRequest) (worktree.Paths, error) {
	if len(r.Allow) == 0 {
		return nil, nil
	}
	if err := c.Identify(); err != nil {
		return nil, err
	}
	if c.ActsUnderRun() {
		return nil, Refuse(NotAdmitted, "--allow is a person's decision, and %s is a worker of a run: "+
			"mend the paths, or say why they are meant to be so", c.Actor.Name)
	}
	var paths worktree.Paths
	for _, given := range r.Allow {
		name := path.Clean(filepath.ToSlash(given))
		if name == "." || !filepath.IsLocal(name) {
			return nil, Refuse(InvalidInput, "--allow %q: name a file or folder by its path from the top of the "+
				"repository", given)
		}
		paths = append(paths, name)
	}
	return lists.Unique(paths), nil
}

// AllowFlags returns the flags that allow these paths.
func AllowFlags(paths []string) []string {
	var flags []string
	for _, name := range paths {
		flags = append(flags, "--allow="+name)
	}
	return flags
}

// Admit refuses a tree that may not move a branch. action begins the refusal's message.
func (c *Call) Admit(action string, candidate admission.Candidate) error {
	candidate.GitDir = c.State.Git.CommonDir()
	candidate.Objects = c.State.Git
	overruled, err := admission.Check(c.Ctx, candidate)
	if len(overruled) > 0 {
		c.Warn("let through by --allow: %s", phrase.Few(overruled))
	}
	refused, ok := errors.AsType[*admission.Refusal](err)
	if !ok {
		return err
	}
	refusal := Refuse(NotAdmitted, "%s: %v", action, refused)
	refusal.Details = Details{Files: refused.Paths(), Path: candidate.Checkout}
	switch refused.Problems[0].Kind {
	case admission.LostWork:
		refusal.Code = CodeMissing
	case admission.Markers, admission.Untouched, admission.UntouchedInRebase:
		refusal.Code = MergeConflict
	}
	for _, p := range refused.Problems {
		refusal.Details.Tasks = lists.Unique(append(refusal.Details.Tasks, p.Task))
	}
	switch {
	case len(refusal.Details.Files) == 0:
	case c.ActsUnderRun():
		refusal.Message += "; if it is meant to be so, a person can let it through with --allow PATH"
	default:
		refusal.Message += "; --allow PATH lets through what is meant to be so"
	}
	if candidate.Checkout == "" {
		return refusal
	}
	return refusal.Try(Remedies(candidate.Checkout, refused.Problems)...)
}

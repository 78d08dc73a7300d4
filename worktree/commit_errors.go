package worktree

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

// CommitError means that git commit refused, usually because a hook or the signer failed. Hook names the hook, if it
// was one, and Output is what was printed.
type CommitError struct{ Output, Hook string }

func (e *CommitError) Error() string { return strings.TrimSuffix("git commit failed: "+e.Output, ": ") }

// failedHook reads git's trace2 events, and returns the hook that failed, or "". Git's own output does not name it.
func failedHook(trace io.Reader) string {
	var own string
	hooks := map[int]string{}
	events := json.NewDecoder(trace)
	for {
		var e struct {
			Event   string `json:"event"`
			Session string `json:"sid"`
			Child   int    `json:"child_id"`
			Hook    string `json:"hook_name"`
			Code    int    `json:"code"`
		}
		if events.Decode(&e) != nil {
			return ""
		}
		if own == "" {
			own = e.Session
		}
		switch {
		case e.Session != own: // a git that a hook started
		case e.Event == "child_start":
			hooks[e.Child] = e.Hook
		case e.Event == "child_exit" && e.Code != 0 && hooks[e.Child] != "":
			return hooks[e.Child]
		}
	}
}

// ranNoHook reports whether git's trace2 events are complete and show no hook.
func ranNoHook(trace io.Reader) bool {
	events := json.NewDecoder(trace)
	for seen := 0; ; seen++ {
		var e struct {
			Hook string `json:"hook_name"`
		}
		if err := events.Decode(&e); err != nil || e.Hook != "" {
			return errors.Is(err, io.EOF) && seen > 0
		}
	}
}

// UnresolvedError lists the files whose conflicts are not resolved. Untouched are those of them that show no markers,
// since they are binary or one side deleted them, and that are as git left them.
type UnresolvedError struct{ Files, Untouched []string }

func (e *UnresolvedError) Error() string {
	untouched := func(name string) bool { return slices.Contains(e.Untouched, name) }
	marked := slices.DeleteFunc(slices.Clone(e.Files), untouched)
	var parts []string
	if len(marked) > 0 {
		parts = append(parts, "conflict markers remain in "+strings.Join(marked, ", "))
	}
	if len(e.Untouched) > 0 {
		parts = append(parts, "nothing was done about the conflict in "+strings.Join(e.Untouched, ", ")+
			", where the file is binary or one side deleted it: write the right content, delete the file, "+
			"or keep it as it is by saving it again (touch)")
	}
	return strings.Join(parts, "; ")
}

// NestedError lists the folders of the worktree at Dir whose content a commit cannot hold. Repositories have a .git of
// their own and are no submodules. Submodules have uncommitted edits inside.
type NestedError struct {
	Dir                      string
	Repositories, Submodules []string
}

func (e *NestedError) Error() string {
	var parts []string
	for _, name := range e.Repositories {
		parts = append(parts, name+" has a .git of its own, so a commit would hold none of its files: "+
			"delete that .git, ignore the folder, or add it with git submodule add")
	}
	for _, name := range e.Submodules {
		parts = append(parts, "submodule "+name+" has uncommitted edits, which no commit here can hold: "+
			"commit and push them there, or discard them")
	}
	return strings.Join(parts, "; ")
}

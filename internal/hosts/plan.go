package hosts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Checkout is where a host's project files are.
type Checkout struct {
	// Root is the top of the working tree, and Notes a directory outside it that may be lost at any time.
	Root, Notes string
	// Worktrees is the absolute directory of Lodestar's worktrees, if the host is to be let into it.
	Worktrees string
	// Roles asks for a sub-agent for each role. Without it only those that are there are updated or removed.
	Roles bool
}

// Action says what happens to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Deleted   Action = "deleted"
	Unchanged Action = "unchanged"
	// Kept marks a file in which a piece was left as it is, for a reason.
	Kept Action = "kept"
)

// Change is what happens to one file.
type Change struct {
	// Path is relative to the checkout, after following links.
	Path   string
	Reason string

	before, after content
	editors       []editor
}

// Action says what happens to the file.
func (c *Change) Action() Action {
	switch same := c.before.equal(c.after); {
	case same && c.Reason != "":
		return Kept
	case same:
		return Unchanged
	case !c.before.Exists:
		return Created
	case !c.after.Exists:
		return Deleted
	}
	return Updated
}

// Diff returns the change as a unified diff.
func (c *Change) Diff() string {
	label := func(side string, of content) string {
		if !of.Exists {
			return "/dev/null"
		}
		return side + c.Path
	}
	text := func(of content) string { return strings.ToValidUTF8(string(of.Bytes), "\uFFFD") }
	return udiff.Unified(label("a/", c.before), label("b/", c.after), text(c.before), text(c.after))
}

// Plan is a set of changes that has been worked out and not yet written.
type Plan struct {
	Changes []*Change

	checkout Checkout
	removing bool
}

// Plan works out how to set a host up, or to remove it, and only reads. A file in the way is a *FileError.
func (c Checkout) Plan(host Host, remove bool) (_ *Plan, err error) {
	c.Root, err = filepath.EvalSymlinks(c.Root)
	if err != nil {
		return nil, err
	}
	p := &Plan{checkout: c, removing: remove}
	for _, piece := range host.pieces(c, c.exists) {
		path, err := c.locate(piece.path)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(p.Changes, func(change *Change) bool { return change.Path == path })
		if i < 0 {
			i, p.Changes = len(p.Changes), append(p.Changes, &Change{Path: path})
		}
		p.Changes[i].editors = append(p.Changes[i].editors, piece.editor)
	}
	needed, err := p.neededByOthers(host)
	if err != nil {
		return nil, err
	}
	for _, change := range p.Changes {
		if err := p.fill(change, needed[change.Path]); err != nil {
			return nil, err
		}
	}
	neverExists := func(change *Change) bool { return !change.before.Exists && !change.after.Exists }
	p.Changes = slices.DeleteFunc(p.Changes, neverExists)
	return p, nil
}

// neededByOthers maps files to the other hosts that are set up and use them.
func (p *Plan) neededByOthers(host Host) (map[string][]string, error) {
	c, needed := p.checkout, map[string][]string{}
	for _, other := range All() {
		if other == host || !p.removing {
			continue
		}
		if setUp, err := c.isSetUp(other); err != nil {
			return nil, err
		} else if !setUp {
			continue
		}
		for _, piece := range other.pieces(c, c.exists) {
			if path, err := c.locate(piece.path); err == nil {
				needed[path] = append(needed[path], string(other))
			}
		}
	}
	return needed, nil
}

// isSetUp reports whether the contract in the host's file names it.
func (c Checkout) isSetUp(host Host) (bool, error) {
	var file content
	path, err := c.locate(host.contractFile())
	if err == nil {
		file, _ = c.read(path) // setup cannot have written to a file that it refuses
	}
	s, err := findSection(file.text())
	return s != nil && slices.Contains(s.hosts, host), inFile(path, err)
}

func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*FileError](err); ok {
		fault.Path = path
	}
	return err
}

func (p *Plan) fill(change *Change, neededBy []string) (err error) {
	change.before, err = p.checkout.read(change.Path)
	if err != nil {
		return err
	}
	if len(neededBy) > 0 {
		change.Reason = "still used by " + strings.Join(slices.Compact(neededBy), ", ")
		// The contract stays too, but has to stop naming this host.
		if _, namesHosts := change.editors[0].(contract); !namesHosts {
			change.after = change.before
			return nil
		}
	}
	var edited bool
	change.after, edited, err = change.edit(change.before, p.removing)
	if edited {
		change.Reason = "it differs from what setup writes"
	}
	if p.removing && !change.after.equal(change.before) {
		change.after = p.checkout.original(change.Path, change.after)
	}
	return inFile(change.Path, err)
}

// edit adds or removes the file's pieces.
func (c *Change) edit(from content, remove bool) (to content, edited bool, err error) {
	original, marked := strings.CutPrefix(string(from.Bytes), byteOrderMark)
	text := original
	for _, e := range c.editors {
		if remove {
			text, err = e.remove(text)
		} else {
			text, err = e.add(text)
		}
		if errors.Is(err, errEdited) {
			edited = true
		} else if err != nil {
			return from, false, err
		}
	}
	switch {
	case text == original:
		return from, edited, nil
	case text == "":
		return content{}, edited, nil
	case marked:
		text = byteOrderMark + text
	}
	return content{true, []byte(text)}, edited, nil
}

// Apply writes the changes. All new versions are written before the first takes its place, so a full disk or a
// directory that cannot be written changes no file.
func (p *Plan) Apply() (err error) {
	c, staged := p.checkout, map[string]string{}
	defer func() {
		for path, temp := range staged {
			_ = os.Remove(temp)
			c.prune(path)
		}
	}()
	for _, change := range p.Changes {
		if action := change.Action(); action == Created || action == Updated {
			staged[change.Path], err = stage(filepath.Join(c.Root, change.Path), change.after.Bytes)
			if err != nil {
				return fmt.Errorf("write %s: %w; no file was changed", change.Path, err)
			}
		}
	}
	for _, change := range p.Changes {
		switch full := filepath.Join(c.Root, change.Path); change.Action() {
		case Created, Updated:
			err = os.Rename(staged[change.Path], full)
			if err == nil {
				delete(staged, change.Path)
			}
		case Deleted:
			err = os.Remove(full)
			c.prune(change.Path)
		default:
			continue
		}
		if err != nil {
			return fmt.Errorf("change %s: %w; running the command again changes the remaining files", change.Path, err)
		}
		if !p.removing {
			c.note(change)
		} else if change.Reason == "" {
			c.forget(change.Path)
		}
	}
	return nil
}

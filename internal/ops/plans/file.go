package plans

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// PlanFile names a plan's file and says how to read it.
type PlanFile struct {
	File       string `json:"file" cli:"arg" jsonschema:"the plan's file, or a Backlog.md folder; - is standard input"`
	Content    string `json:"content,omitempty" cli:"-" jsonschema:"the file's text, used instead of reading it"`
	Format     string `json:"format,omitempty" jsonschema:"outline (ordinary Markdown), tugplan (Markdown with anchored steps), spec-yaml, beads, spec-kit, taskmaster, ralph or backlog-md; by default recognised by content"`
	Sequential bool   `json:"sequential,omitempty" jsonschema:"make each step that states no dependency follow the one before"`
	Unit       string `json:"unit,omitempty" jsonschema:"what in a Markdown outline is a task, such as phase, task, heading, item or subitem; plan lint lists the choices"`
	Tag        string `json:"tag,omitempty" jsonschema:"the tag to read from a Task Master file"`
}

// Document is a plan's file, read.
type Document struct {
	*format.Document
	name   string
	data   []byte
	source plan.Source
}

// ReadDocument reads and parses the file that a request names.
func ReadDocument(c *ops.Call, req PlanFile) (*Document, error) {
	name, err := ops.OneOf("format", req.Format, format.Names()...)
	if err != nil {
		return nil, err
	}
	data := []byte(req.Content)
	if req.Content == "" {
		data, err = readFileOrFolder(c, req.File)
		if err != nil {
			return nil, err
		}
	}
	options := format.Options{Format: name, Sequential: req.Sequential, Tag: req.Tag, Unit: req.Unit}
	parsed, err := parse(data, options)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", req.File, err)
	}
	source := plan.Source{
		Path: sourcePath(c, req.File), Format: string(parsed.Format), Sequential: req.Sequential, Tag: req.Tag,
		Unit: req.Unit,
	}
	return &Document{Document: parsed, name: req.File, data: data, source: source}, nil
}

// largeRead is held while a large document is parsed.
var largeRead sync.Mutex

// parse is format.Read within little memory. The collector normally lets the heap double, so for a large document it
// is made to run sooner. That setting is the whole process's, so such documents are parsed one at a time.
func parse(data []byte, options format.Options) (*format.Document, error) {
	const large, growthPercent = 2 << 20, 25
	if len(data) > large {
		largeRead.Lock()
		defer largeRead.Unlock()
		usual := debug.SetGCPercent(growthPercent)
		defer debug.SetGCPercent(usual)
	}
	return format.Read(data, options)
}

// readFileOrFolder returns a file's bytes, or the files of a folder as one document.
func readFileOrFolder(c *ops.Call, name string) ([]byte, error) {
	info, err := os.Stat(c.Env.Path(name))
	if name == "-" || name == "" || err != nil || !info.IsDir() {
		return c.Env.ReadInput(name, plan.MaxFileBytes) // It says why a file cannot be opened.
	}
	data, err := format.JoinFolder(os.DirFS(c.Env.Path(name)))
	if errors.Is(err, plan.ErrTooLarge) {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if err != nil {
		return nil, ops.Refuse(ops.InvalidInput, "read %s: %v", name, err)
	}
	return data, nil
}

// sourcePath names a file in a way that holds in every clone and tells nothing of this machine.
func sourcePath(c *ops.Call, name string) string {
	if name == "-" {
		return ""
	}
	abs, err := filepath.Abs(c.Env.Path(name))
	if err == nil && c.State != nil && c.State.Git.WorkTree() != "" {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(abs))
		top, _ := filepath.EvalSymlinks(c.State.Git.WorkTree())
		if rel, err := filepath.Rel(top, filepath.Join(dir, filepath.Base(abs))); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
	}
	return filepath.Base(name)
}

// StoredDocument reads the plan's document again. A plan without one gives an empty document.
func StoredDocument(p *state.Plan) (*format.Document, error) {
	data, err := p.Document()
	if err != nil || p.Source == nil {
		return &format.Document{}, err
	}
	return parse(data, optionsOf(p.Source))
}

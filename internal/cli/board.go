package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"lodestar/internal/board"
	"lodestar/internal/loopback"
	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
)

type boardRequest struct {
	Addr   string `json:"addr,omitempty" value:"ADDRESS" jsonschema:"the loopback address to serve on; the default, 127.0.0.1:0, picks a free port"`
	Export string `json:"export,omitempty" value:"FILE" jsonschema:"write one static page to this file instead of serving"`
	Write  bool   `json:"write,omitempty" jsonschema:"let whoever has the printed URL approve, send back, answer, hold, release and merge"`
}

// boardResult has the URL once the server accepts connections, or the file once it is written.
type boardResult struct {
	URL  string `json:"url,omitempty"`
	File string `json:"file,omitempty"`
}

// boardCommand is lodestar board. It is a front end, not an operation.
type boardCommand struct{}

func (boardCommand) info() ops.Info {
	return ops.Info{
		Name: "board", Effect: ops.Reads, Summary: "Show plans, tasks and agents live in a browser",
		Explain: `Serves a read-only page for a person on a loopback address, until it is interrupted.
With --write the page can also act, as the person who started it, and the URL holds a secret token.
With --export it writes one static page and ends. An agent reads "lodestar status" instead.`,
	}
}

func (c boardCommand) build(a *app, cmd *cobra.Command) {
	define[boardRequest, boardResult](a, cmd, c.info(), func(cmd *cobra.Command, req boardRequest) {
		if err := a.board(cmd.Context(), req); err != nil {
			show(a, ops.Refusal[boardResult](err), nil)
		}
	})
}

func (a *app) board(ctx context.Context, req boardRequest) error {
	if req.Addr != "" && req.Export != "" {
		return &ops.Error{Code: ops.InvalidInput, Message: "--export serves nothing, so it does not go with --addr"}
	}
	if req.Write && req.Export != "" {
		return &ops.Error{Code: ops.InvalidInput, Message: "--export serves nothing, so it does not go with --write"}
	}
	observer, err := report.Observe(ctx, a.env())
	if err != nil {
		return err
	}
	defer observer.Close()
	if req.Export != "" {
		return a.exportBoard(ctx, observer, req.Export)
	}
	listener, err := loopback.Listen(cmp.Or(req.Addr, "127.0.0.1:0"))
	if err != nil {
		return &ops.Error{Code: ops.InvalidInput, Message: err.Error()}
	}
	started := boardResult{URL: "http://" + listener.Addr().String() + "/"}
	var access *board.WriteAccess
	if req.Write {
		access = board.NewWriteAccess(a.env())
		started.URL += access.Fragment()
	}
	show(a, success(&started), func(p *printer, r *boardResult) { p.facts("Serving the board at", r.URL) })
	return board.Serve(ctx, listener, observer, access)
}

func (a *app) exportBoard(ctx context.Context, observer *report.Observer, file string) error {
	if !filepath.IsAbs(file) {
		file = filepath.Join(a.env().Dir, file)
	}
	if err := checkExportTarget(file); err != nil {
		return &ops.Error{Code: ops.InvalidInput, Message: "cannot export the board: " + err.Error()}
	}
	html, err := board.Export(ctx, observer)
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, html, 0o666); err != nil {
		return &ops.Error{Code: ops.InvalidInput, Message: "cannot export the board: " + err.Error()}
	}
	show(a, success(&boardResult{File: file}), func(p *printer, r *boardResult) {
		p.facts("Exported the board to", r.File)
	})
	return nil
}

// checkExportTarget refuses a file whose content an export would destroy, unless that is an earlier export.
func checkExportTarget(file string) error {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if !board.IsExport(content) {
		return fmt.Errorf("%s exists and is not an export; remove it, or name another file", file)
	}
	return nil
}

// Package program is the command line of lodestar-context.
package program

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"lodestar/gitstore"
	"lodestar/internal/search"
	"lodestar/internal/search/embed"
	"lodestar/internal/search/engine"
	"lodestar/internal/term"
)

// program holds the flags that all commands share.
type program struct {
	dir  string
	json bool
}

// Main runs the program, and returns its exit status: 2 for wrong usage, and 1 for any other failure.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	debug.SetGCPercent(300) // a search is short, and its heap small
	var p program
	status, code := 2, "usage" // until the command line has been accepted
	root := &cobra.Command{
		Use: "lodestar-context", Short: "Find the code that a task is about",
		Long:          "Finds the code that a task is about, for lodestar task context, briefs and flow prompts.",
		SilenceErrors: true, SilenceUsage: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRun: func(*cobra.Command, []string) { status, code = 1, "internal" },
	}
	root.PersistentFlags().StringVarP(&p.dir, "directory", "C", ".", "act in this directory")
	root.PersistentFlags().BoolVar(&p.json, "json", false, "print one JSON document")
	root.AddCommand(p.indexCommand(), p.benchCommand(), &cobra.Command{
		Use: "answer", Short: "Answer lodestar's request on standard input", Hidden: true, Args: cobra.NoArgs, RunE: answer,
	})
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case slices.Contains(os.Args, "--json"): // wrong usage may have kept the flag from being read
		_ = reply{Error: &failure{Code: code, Message: err.Error()}}.write(os.Stdout)
	default:
		fmt.Fprintln(os.Stderr, "error:", term.Clean(err.Error()))
	}
	return status
}

// reply has the form of lodestar's replies.
type reply struct {
	OK       bool         `json:"ok"`
	Data     fmt.Stringer `json:"data"`
	Error    *failure     `json:"error,omitempty"`
	Next     [0]string    `json:"next"`
	Warnings [0]string    `json:"warnings"`
}

type failure struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Details struct{} `json:"details"`
}

func (r reply) write(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

func (p *program) print(cmd *cobra.Command, result fmt.Stringer) error {
	if p.json {
		return reply{OK: true, Data: result}.write(cmd.OutOrStdout())
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), term.Clean(result.String()))
	return err
}

func answer(cmd *cobra.Command, _ []string) error {
	var req search.Request
	if err := json.NewDecoder(cmd.InOrStdin()).Decode(&req); err != nil {
		return fmt.Errorf("read the request: %w", err)
	} else if req.Protocol != search.Protocol {
		return errors.New("lodestar and lodestar-context are of different releases: install the two together")
	}
	found, err := find(cmd.Context(), req)
	if err != nil {
		return err
	}
	return json.NewEncoder(cmd.OutOrStdout()).Encode(found.Pack(req))
}

func find(ctx context.Context, req search.Request) (engine.Found, error) {
	endpoint, err := embed.Configured(ctx, req.Dir)
	if err != nil {
		return engine.Found{}, err
	}
	return engine.Search(ctx, req, endpoint)
}

// indexed is the result of the index command.
type indexed struct {
	Files    int  `json:"files"`
	Indexed  int  `json:"indexed"`
	Embedded bool `json:"embedded"`
}

func (r indexed) String() string {
	text := fmt.Sprintf("Indexed %d new of %d files", r.Indexed, r.Files)
	if r.Embedded {
		text += ", and all are embedded"
	}
	return text + "\n"
}

func (p *program) indexCommand() *cobra.Command {
	return &cobra.Command{
		Use: "index", Short: "Index this worktree now, however long that takes", Args: cobra.NoArgs,
		Long: "Indexes this worktree, and embeds it if this clone has an endpoint. " +
			"Every search does the same, but only for a limited time.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			repo, err := gitstore.Open(p.dir)
			if err != nil {
				return err
			}
			cache := filepath.Join(repo.LocalDir(), search.CacheName)
			req := search.Request{Dir: repo.WorkTree(), Cache: cache, Query: search.Query{Title: "index"}}
			if req.Dir == "" {
				req.Dir, req.Commit = repo.CommonDir(), "HEAD"
			}
			_ = repo.Close() // nothing was written
			found, err := find(cmd.Context(), req)
			if err != nil {
				return err
			} else if found.Private {
				return fmt.Errorf("%s cannot be written, so the index was not kept", req.Cache)
			}
			res := found.Pack(req)
			summary := indexed{Files: res.Files, Indexed: res.Indexed}
			for _, report := range res.Retrievers {
				if report.Status == search.Failed || report.Status == search.Partial {
					return fmt.Errorf("index by %s: %s", report.Name, report.Detail)
				}
				summary.Embedded = summary.Embedded || report.Name == search.Meaning && report.Status == search.Ran
			}
			return p.print(cmd, summary)
		},
	}
}

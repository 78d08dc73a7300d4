package program

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"lodestar/gitstore"
	"lodestar/internal/search/embed"
	"lodestar/internal/search/history"
	"lodestar/internal/settings"
)

func (p *program) benchCommand() *cobra.Command {
	var options history.Options
	var servers []string
	cmd := &cobra.Command{
		Use: "bench [REPOSITORY]", Short: "Measure the search on a repository's own history",
		Long: `Takes each commit's message as the task and its parent as the tree, and counts the changed files in the top 10, beside git grep.
The repository is only read, and need not use Lodestar. Its embeddings endpoint is used if it has one.`,
		Example: "  lodestar context bench ~/src/app --commits 200 --server '*.go=gopls'",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(*cobra.Command, []string) error {
			if options.Commits < 0 {
				return fmt.Errorf("--commits is %d, and cannot be negative", options.Commits)
			}
			for _, given := range servers {
				glob, run, _ := strings.Cut(given, "=")
				server := settings.LanguageServer{Name: run, Run: run, Files: []string{glob}}
				if server.Validate() != nil {
					return fmt.Errorf("--server %q is not GLOB=COMMAND, such as '*.go=gopls'", given)
				}
				options.Servers = append(options.Servers, server)
			}
			return nil
		}),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options.Dir = p.dir
			if len(args) > 0 && filepath.IsAbs(args[0]) {
				options.Dir = args[0]
			} else if len(args) > 0 {
				options.Dir = filepath.Join(p.dir, args[0])
			}
			repo, err := gitstore.Open(options.Dir)
			if err != nil {
				return err
			}
			_ = repo.Close() // opened only for its clear errors
			options.Endpoint, err = embed.Configured(cmd.Context(), options.Dir)
			if err != nil {
				return err
			}
			report, err := history.Measure(cmd.Context(), options)
			if err != nil {
				return err
			}
			return p.print(cmd, report)
		},
	}
	cmd.Flags().StringVar(&options.Revision, "revision", "HEAD", "the commit to go back from, or a range")
	cmd.Flags().IntVar(&options.Commits, "commits", 100, "how many commits to take; 0 is all")
	cmd.Flags().StringArrayVar(&servers, "server", nil, "a language server, as GLOB=COMMAND; may be repeated")
	return cmd
}

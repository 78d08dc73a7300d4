package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"lodestar/internal/ops"
	"lodestar/internal/term"
)

// addCompletion completes the ids of plans and tasks, in arguments and in flags.
func (a *app) addCompletion(cmd *cobra.Command, f *form) {
	var args []string
	for _, field := range f.fields {
		if field.arg {
			args = append(args, field.name)
		} else if field.name == "plan" || field.name == "task" || field.name == "depends-on" {
			_ = cmd.RegisterFlagCompletionFunc(field.name, func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return a.complete(cmd, field.name, nil, typed)
			})
		}
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 || len(given) >= len(args) && args[len(args)-1] != "items" {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.complete(cmd, args[min(len(given), len(args)-1)], given, typed)
	}
}

func (a *app) complete(cmd *cobra.Command, name string, given []string, typed string) (found []string, _ cobra.ShellCompDirective) {
	offer := func(id, description string) {
		if strings.HasPrefix(id, typed) {
			found = append(found, cobra.CompletionWithDesc(id, term.Line(description)))
		}
	}
	all, env := ops.Page{Limit: new(0)}, a.env()
	switch name {
	case "file":
		return nil, cobra.ShellCompDirectiveDefault
	case "plan":
		if reply := ops.PlanList.Do(cmd.Context(), env, all); reply.OK {
			for _, p := range reply.Data.Plans {
				offer(p.ID, p.Title)
			}
		}
	case "task", "depends-on":
		if reply := ops.TaskList.Do(cmd.Context(), env, ops.TaskListRequest{Page: all}); reply.OK {
			for _, t := range reply.Data.Tasks {
				if offer(t.ID, t.Title); typed != "" {
					offer(t.Ref(), t.Title)
				}
			}
		}
	case "items":
		if reply := ops.TaskShow.Do(cmd.Context(), env, ops.TaskRequest{Task: given[0]}); reply.OK {
			for _, item := range reply.Data.Checklist {
				offer(item.ID, item.Text)
			}
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}

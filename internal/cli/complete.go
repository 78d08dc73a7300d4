package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/term"
)

// addCompletion completes the names of plans, tasks and agents, in arguments and in flags.
func (a *app) addCompletion(cmd *cobra.Command, f *form) {
	var args []string
	for _, field := range f.fields {
		switch kind := strings.ToLower(field.Type()); {
		case field.arg:
			args = append(args, field.name)
		case slices.Contains([]string{"agent", "plan", "recipient", "task"}, kind):
			a.completeFlag(cmd, field.name, kind)
		}
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 || len(given) >= len(args) && !slices.Contains([]string{"items", "others"}, args[len(args)-1]) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.complete(cmd, args[min(len(given), len(args)-1)], given, typed)
	}
}

// completeFlag completes a flag with the names of one kind.
func (a *app) completeFlag(cmd *cobra.Command, flag, kind string) {
	complete := func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return a.complete(cmd, kind, nil, typed)
	}
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that is unknown or has one already
}

// complete returns the names of one kind that start with what was typed. given holds the arguments before it.
func (a *app) complete(cmd *cobra.Command, name string, given []string, typed string) (
	[]string, cobra.ShellCompDirective,
) {
	var found []string
	offer := func(id, description string) {
		if strings.HasPrefix(id, typed) {
			found = append(found, cobra.CompletionWithDesc(id, term.Line(description)))
		}
	}
	all := ops.Page{Limit: new(0)}
	env := a.env()
	env.Agent = "" // it may be the very word that is half typed
	switch name {
	case "file":
		return nil, cobra.ShellCompDirectiveDefault
	case "plan":
		if reply := plans.PlanList.Do(cmd.Context(), env, all); reply.OK {
			for _, p := range reply.Data.Plans {
				offer(p.ID, p.Title)
			}
		}
	case "agent":
		if reply := agents.AgentList.Do(cmd.Context(), env, agents.AgentListRequest{Page: all}); reply.OK {
			for _, agent := range reply.Data.Agents {
				offer(term.Line(agent.Name), agent.Role)
			}
		}
	case "recipient":
		for _, kind := range []string{"agent", "task"} {
			_, rest, _ := strings.Cut(typed, ":")
			names, _ := a.complete(cmd, kind, nil, rest)
			for _, name := range names {
				name, description, _ := strings.Cut(name, "\t")
				offer(kind+":"+name, description)
			}
		}
	case "of":
		planIDs, _ := a.complete(cmd, "plan", nil, typed)
		taskIDs, directive := a.complete(cmd, "task", nil, typed)
		return append(planIDs, taskIDs...), directive
	case "task", "others":
		if reply := tasks.TaskList.Do(cmd.Context(), env, tasks.TaskListRequest{Page: all}); reply.OK {
			for _, t := range reply.Data.Tasks {
				offer(t.ID, t.Title)
				if typed != "" {
					offer(t.Ref(), t.Title)
				}
			}
		}
	case "items":
		if reply := tasks.TaskShow.Do(cmd.Context(), env, ops.TaskRequest{Task: given[0]}); reply.OK {
			for _, item := range reply.Data.Checklist {
				offer(item.ID, item.Text)
			}
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}

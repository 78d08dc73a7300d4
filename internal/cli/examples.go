package cli

// Example is a command line, and what it is for.
type Example struct {
	Purpose, Line string
}

// examples returns what the help of the command at path shows. Throughout, auth is a plan and step-2 one of its tasks.
func examples(path string) []Example {
	for _, table := range []map[string][]Example{planningExamples(), reviewingExamples(), workingExamples()} {
		if found := table[path]; found != nil {
			return found
		}
	}
	return upkeepExamples()[path]
}

func planningExamples() map[string][]Example {
	return map[string][]Example{
		"lodestar": {
			{"Have agents work through a plan, and review each task", "lodestar run auth.md --host claude --review"},
			{"In another terminal, approve their work or send it back", "lodestar review"},
			{"Put the finished plan on main", "lodestar merge auth"},
		},
		"lodestar run": {
			{"Have two Claude Code agents work through a plan", "lodestar run auth.md --host claude"},
			{"Use four agents, and review each task", "lodestar run auth.md --host codex --jobs 4 --review"},
			{"Ask nothing, stop at $20, merge at the end", "lodestar run auth.md --host claude --yes --budget 20 --merge"},
			{"Resume a plan, with a program of your own as the agent", "lodestar run auth -- my-agent --quiet"},
		},
		"lodestar status": {
			{"See how far the work is, and what waits for a person", "lodestar status"},
			{"Write a summary for a CI job", "lodestar status --markdown"},
		},
		"lodestar merge": {
			{"See what would be merged", "lodestar merge auth --dry-run"},
			{"Put the plan on its target branch as one commit", "lodestar merge auth"},
			{"Open a pull request instead", "lodestar merge auth --pr"},
			{"Merge one task that belongs to no plan", "lodestar merge backlog/typo"},
		},
		"lodestar watch": {{"Follow one plan's tasks", "lodestar watch auth"}},
		"lodestar board": {
			{"Serve a page that can also approve and merge", "lodestar board --write"},
			{"Write a page to pass on", "lodestar board --export board.html"},
		},
		"lodestar plan add": {
			{"Store a plan, and open its tasks to agents", "lodestar plan add auth.md --start"},
			{"Make one task of each phase, to be done in order", "lodestar plan add auth.md --unit phase --sequential"},
		},
		"lodestar plan lint":   {{"See which tasks a file would give", "lodestar plan lint auth.md"}},
		"lodestar plan show":   {{"List a plan's tasks with their status", "lodestar plan show auth"}},
		"lodestar plan update": {{"See what an edited file would change", "lodestar plan update auth auth.md --dry-run"}},
		"lodestar import":      {{"Bring in the issues of a beads project", "lodestar import .beads/issues.jsonl"}},
		"lodestar setup": {
			{"See what would be written for Claude Code", "lodestar setup claude --dry-run"},
			{"Write instructions for any agent that reads AGENTS.md", "lodestar setup agents-md"},
		},
		"lodestar task list": {{"List the tasks that wait for a person", "lodestar task list --plan auth --status held"}},
		"lodestar task show": {{"Read a task, and why it is waiting", "lodestar task show auth/step-2"}},
		"lodestar task create": {
			{"Note work that belongs to no plan", `lodestar task create --plan backlog --title "Fix the flaky test"`},
			{"Add a task after another", `lodestar task create --plan auth --title "Add logout" --depends-on step-2`},
		},
	}
}

func reviewingExamples() map[string][]Example {
	return map[string][]Example{
		"lodestar review": {
			{"Go through everything that waits for a person", "lodestar review"},
			{"Review one task", "lodestar review auth/step-2"},
		},
		"lodestar diff": {
			{"See what one task changed", "lodestar diff auth/step-2"},
			{"List the files that a plan changed", "lodestar diff auth --stat"},
		},
		"lodestar check": {
			{"Run the checks on a task's work", "lodestar check auth/step-2"},
			{"Run the checks that a merge would run", "lodestar check --plan auth --at merge"},
		},
		"lodestar log":          {{"Follow what happens in a plan", "lodestar log auth --follow"}},
		"lodestar why":          {{"Find the task that wrote a line", "lodestar why api/login.go:42"}},
		"lodestar search":       {{"Find where two words were used together", `lodestar search "token expiry"`}},
		"lodestar task approve": {{"Accept a task's work", "lodestar task approve auth/step-2"}},
		"lodestar task reject": {
			{"Send work back", `lodestar task reject auth/step-2 --reason "Expired tokens are accepted"`},
			{"Point at a line", `lodestar task reject auth/step-2 --reason "One bug" --comment "login.go:42:Check err"`},
		},
		"lodestar task answer": {{"Answer an agent's question", `lodestar task answer auth/step-2 --text "Use bcrypt"`}},
		"lodestar task reopen": {
			{"Let agents try a held task again", `lodestar task reopen auth/step-2 --reason "The database is up now"`},
		},
	}
}

func workingExamples() map[string][]Example {
	return map[string][]Example{
		"lodestar agent join": {{"Join under a name, or resume it", "lodestar agent join --name coder-1"}},
		"lodestar task claim": {
			{"Take the best ready task, in a worktree of its own", "lodestar task claim --next --worktree"},
			{"Take one task by name", "lodestar task claim auth/step-2"},
		},
		"lodestar task tick": {
			{"Tick the first two checklist items", "lodestar task tick auth/step-2 1 2"},
			{"Put the third off", `lodestar task tick auth/step-2 3 --state deferred --reason "Needs a mail server"`},
		},
		"lodestar task done": {
			{"In the task's worktree: commit the work, check it and finish", "lodestar task done auth/step-2 --commit"},
		},
		"lodestar task save": {
			{"Leave a note before a pause", `lodestar task save auth/step-2 --summary "Login works" --next-action "Test it"`},
		},
		"lodestar task ask": {
			{"Offer two answers", `lodestar task ask auth/step-2 --text "Which hash?" --option bcrypt --option argon2`},
		},
	}
}

func upkeepExamples() map[string][]Example {
	return map[string][]Example{
		"lodestar sync": {
			{"Exchange plans and progress with the remote", "lodestar sync"},
			{"Also exchange the branches of unfinished work", "lodestar sync --code"},
		},
		"lodestar config set": {
			{"Have all work pass the tests", `lodestar config set checks '[{"name": "tests", "run": "make test"}]'`},
			{"Let a claim last half an hour", "lodestar config set lease.ttl 30m"},
		},
		"lodestar doctor": {
			{"Look for problems, and change nothing", "lodestar doctor"},
			{"Repair what can be repaired", "lodestar doctor --fix"},
		},
	}
}

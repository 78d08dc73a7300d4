package guide

// Role is the guide to one role in the built-in flows.
type Role struct {
	Name string
	// When says in a sentence when the role is needed.
	When string
	Text string
}

const roleRoutine = `

1. Run ` + "`lodestar flow prompt TASK`" + `, or ` + "`lodestar flow prompt --plan PLAN`" + `. If the stage is for another role, stop and say so.
2. Do what the prompt asks, and nothing that belongs to a later stage.
3. Write the answer to a file outside the worktree, and pass it to ` + "`lodestar flow submit`" + ` with ` + "`--file`" + `.
4. If it is turned back, get the prompt again, which now has the errors, and correct them. Stop when the stage moves on
   or the flow is held, and report which.
`

// Roles returns the roles of the built-in flows.
func Roles() []Role {
	var roles []Role
	for _, r := range [][2]string{
		{"clarifier", "finds what a goal leaves open, and asks the person only what matters"},
		{"analyst", "studies the code and reports facts, without changing it"},
		{"author", "writes plans and specifications that others can carry out alone"},
		{"critic", "looks for what is wrong or missing in a draft"},
		{"architect", "decides how a task is to be done, and which files it touches"},
		{"tester", "writes tests that pin behaviour down, and no other code"},
		{"coder", "changes the code until the task is met and its checks pass"},
		{"reviewer", "judges a change against its task, without editing it"},
		{"committer", "words the commit for work that has been approved"},
		{"auditor", "checks a complete plan's branch against the plan's purpose"},
		{"integrator", "makes sure that a plan's branch can be merged into its target"},
	} {
		roles = append(roles, Role{
			Name: r[0],
			When: "Use when a Lodestar flow is at a stage for the " + r[0] + ", who " + r[1] + ".",
			Text: "You are the " + r[0] + " in a Lodestar flow, who " + r[1] + "." + roleRoutine,
		})
	}
	return roles
}

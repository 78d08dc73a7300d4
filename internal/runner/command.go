package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"lodestar/internal/agentcmd"
	"lodestar/internal/apikey"
	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/slot"
)

// command prepares a worker's process. Its standard input is a file, which needs nobody to feed it.
func (j *job) command(w worker, prompt, scratch string) (*exec.Cmd, error) {
	if err := gitfile.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	var task string
	if j.task != "" {
		task = j.ref()
	}
	identity := []string{
		"LODESTAR_AGENT=" + j.agent.AgentID, "LODESTAR_PLAN=" + j.plan,
		"LODESTAR_TASK=" + task, "LODESTAR_LEASE=" + j.lease().LeaseID,
	}
	identity = append(identity, slot.In(j.dir).Env()...)
	launch, err := w.Launch(agentcmd.Job{
		Dir: j.dir, Prompt: prompt, Env: identity, Lodestar: j.program, Scratch: scratch, Shared: j.team.Dir,
		Stage: j.stage, Checks: j.team.Checks, BudgetUSD: j.dollarsLeft(), Args: w.args,
		Resume: j.resume, Standing: j.standing + j.allowedCommands(w),
		Permissions: withCaches(j.team.Permissions.For(w.Host)), CheckEnv: agentcmd.CheckVariables(gitcmd.Environ()),
	})
	if err != nil {
		return nil, err
	}
	input := filepath.Join(scratch, "input.txt")
	if err := gitfile.WriteFile(input, []byte(launch.Stdin), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(launch.Argv[0], launch.Argv[1:]...)
	// The brief's commands have to work where this program is not installed.
	path := "PATH=" + os.Getenv("PATH") + string(filepath.ListSeparator) + filepath.Dir(j.program)
	attempt := fmt.Sprint("LODESTAR_ATTEMPT=", j.failures+1)
	situation := []string{path, "PWD=" + j.dir, "LODESTAR_STAGE=" + j.stage, "LODESTAR_ROLE=" + j.role, attempt}
	cmd.Dir = j.dir
	cmd.Env = slices.Concat(gitcmd.Environ(), apikey.Environ(apikey.Variables()...), identity, situation, launch.Env)
	cmd.Stdin, err = os.Open(input)
	return cmd, err
}

// withCaches makes the writable directories, which a worker in a sandbox could not. It leaves out one that cannot be
// made, since the tool that needs it says so better, and most workers never do.
func withCaches(permissions agentcmd.Permissions) agentcmd.Permissions {
	cannotBeMade := func(dir string) bool { return gitfile.MkdirAll(dir, 0o755) != nil }
	permissions.Writable = slices.DeleteFunc(slices.Clone(permissions.Writable), cannotBeMade)
	return permissions
}

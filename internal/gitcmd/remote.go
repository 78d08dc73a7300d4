package gitcmd

// Unattended returns g for talking to a remote with nobody there to answer. Git is told not to prompt, and it runs
// without a controlling terminal, so that ssh and credential helpers cannot prompt either.
func (g Git) Unattended() Git {
	g = g.WithEnv("GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	g.OwnGroup, g.noTerminal = true, true
	return g
}

package agentcmd

// Hosts lists the agent programs that can be named.
func Hosts() []Host { return []Host{claude{}, codex{}, gemini{}, opencode{}, copilot{}, builtin{}} }

// Named returns the agent program of this name, or nil.
func Named(name string) Host {
	for _, host := range Hosts() {
		if host.Name() == name {
			return host
		}
	}
	return nil
}

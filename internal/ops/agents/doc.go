// Package agents holds the operations on agents: joining, briefs, context and the hooks of agent programs.
package agents

package state

import "strings"

// personPrefix starts the id of a person. No agent's id has a colon.
const personPrefix = "person:"

// PersonID returns what stands for a person where a record says who did something. It is "" for an empty name.
func PersonID(name string) string {
	if name == "" {
		return ""
	}
	return personPrefix + name
}

// PersonName returns the name in a person's id, and reports whether the id is a person's.
func PersonName(id string) (string, bool) { return strings.CutPrefix(id, personPrefix) }

// AgentOnly returns id, or "" if it is a person's.
func AgentOnly(id string) string {
	if _, isPerson := PersonName(id); isPerson {
		return ""
	}
	return id
}

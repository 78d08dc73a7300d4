package agentcmd

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOpenCodeDenialOutranksLongerRule(t *testing.T) {
	rules := opencodeRules(Job{
		Checks:      []string{"git stash list"},
		Permissions: Permissions{Commands: []string{"git"}, Denied: []string{"git stash"}, Writable: []string{"/cache"}},
	})
	assert.Subset(t, rules["bash"], map[string]string{"git *": "allow", "git stash *": "deny"})
	assert.NotContains(t, rules["bash"], "git stash list *")
	assert.Equal(t, map[string]string{"*": "deny", "/cache/*": "allow"}, rules["external_directory"])
}

func TestOpenCodeRecovers(t *testing.T) {
	const overflow = `{"type":"error","error":{"name":"ContextOverflowError","data":{"message":"Too long"}}}`
	finished := stream(t, "opencode")
	end := func(lines ...string) Ending {
		reader := opencode{}.NewReader()
		follow(reader, lines...)
		return reader.End(1, "")
	}
	assert.Equal(t, Ending{Answer: "Done.\nAll pass.", Recovered: true}, end(append([]string{overflow}, finished...)...))
	assert.False(t, end(finished...).Recovered, "nothing explains the exit status")
	assert.Equal(t, Ending{Answer: "Done.\nAll pass.", Failure: "Too long"}, end(append(finished, overflow)...))
}

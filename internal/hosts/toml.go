package hosts

import (
	"errors"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// codexTable approves the tools because an unattended Codex refuses any that would ask. Codex hides from a server
// every variable that is not named, and shared mode needs the ssh agent to push.
const codexTable = `[mcp_servers.lodestar]
command = "lodestar"
args = ["mcp", "serve"]
env_vars = ["LODESTAR_AGENT", "LODESTAR_LEASE", "SSH_AUTH_SOCK"]
default_tools_approval_mode = "approve"`

// codexEntry is the MCP server's table in Codex's settings.
type codexEntry struct{}

// codexServer returns Lodestar's table, or nil.
func codexServer(text string) (any, error) {
	var settings map[string]any
	if err := toml.Unmarshal([]byte(text), &settings); err != nil {
		fault := &FileError{Message: "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = syntax.Position()
		}
		return nil, fault
	}
	servers, _ := settings["mcp_servers"].(map[string]any)
	return servers[serverName], nil
}

// has reports whether the table is there.
func (codexEntry) has(text string) (bool, error) {
	found, err := codexServer(text)
	if found == nil {
		return false, err
	}
	if ours, _ := codexServer(codexTable); !reflect.DeepEqual(found, ours) {
		return true, errEdited
	}
	return true, nil
}

func (e codexEntry) add(text string) (string, error) {
	if has, err := e.has(text); has || err != nil {
		return text, err
	}
	added := appendBlock(text, codexTable)
	if _, err := codexServer(added); err != nil {
		const message = "mcp_servers cannot be added to in this form: write each server as a table, [mcp_servers.NAME]"
		return text, faultAt(text, max(0, strings.Index(text, "mcp_servers")), message)
	}
	return added, nil
}

func (e codexEntry) remove(text string) (string, error) {
	if has, err := e.has(text); !has || err != nil {
		return text, err
	}
	table := inStyleOf(text, codexTable)
	start := strings.LastIndex(text, table)
	if start < 0 {
		return text, errEdited
	}
	rest := cutBlock(text, start, start+len(table))
	if has, err := e.has(rest); has || err != nil {
		return text, errEdited
	}
	return rest, nil
}

package agentcmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// geminiHomeVariable names the directory in which Gemini CLI looks for .gemini. It changes no other program's home.
const geminiHomeVariable = "GEMINI_CLI_HOME"

// writeGeminiHome makes a home for Gemini CLI in the job's Scratch, and returns its path. It links to the user's own
// settings, login and extensions, and has one more extension with the MCP server and the standing instructions.
// Gemini CLI has no option for either, and ignores a settings file named in the environment unless root owns it.
func writeGeminiHome(job Job) (string, error) {
	home, err := filepath.Abs(filepath.Join(job.Scratch, "gemini-home"))
	if err != nil {
		return "", err
	}
	extension := filepath.Join(home, ".gemini", "extensions", "lodestar-worker")
	if err := os.MkdirAll(extension, 0o700); err != nil {
		return "", err
	}
	if err := writeGeminiExtension(job, extension); err != nil {
		return "", err
	}
	return home, linkGeminiHome(home)
}

func writeGeminiExtension(job Job, dir string) error {
	type server struct {
		Command      string            `json:"command"`
		Args         []string          `json:"args"`
		Dir          string            `json:"cwd"`
		Env          map[string]string `json:"env"`
		IncludeTools []string          `json:"includeTools"`
	}
	type extension struct {
		Name    string            `json:"name"`
		Version string            `json:"version"`
		Servers map[string]server `json:"mcpServers"`
	}
	manifest, err := json.Marshal(extension{
		Name: filepath.Base(dir), Version: "1.0.0",
		Servers: map[string]server{
			"lodestar": {job.Lodestar, []string{"mcp", "serve"}, job.Dir, job.environment(), WorkerTools()},
		},
	})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "gemini-extension.json"), manifest, 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "GEMINI.md"), []byte(job.Standing), 0o600)
}

// linkGeminiHome links what Gemini CLI reads from the user's home into another.
func linkGeminiHome(home string) error {
	own := os.Getenv(geminiHomeVariable)
	if own == "" {
		var err error
		own, err = os.UserHomeDir()
		if err != nil {
			return err
		}
	}
	if err := linkEntries(own, home, func(name string) bool { return name == ".agents" || name == ".env" }); err != nil {
		return err
	}
	// Conversations stay in the new home, so that workers do not write to one list of projects at the same time.
	conversations := []string{"tmp", "history", "projects.json"}
	shared := func(name string) bool { return !slices.Contains(conversations, name) }
	for _, dir := range []string{".gemini", filepath.Join(".gemini", "extensions")} {
		if err := linkEntries(filepath.Join(own, dir), filepath.Join(home, dir), shared); err != nil {
			return err
		}
	}
	return nil
}

// linkEntries gives the directory to a link to each wanted entry of from that it lacks.
func linkEntries(from, to string, wanted func(name string) bool) error {
	entries, err := os.ReadDir(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !wanted(entry.Name()) {
			continue
		}
		err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("link to the user's settings: %w", err)
		}
	}
	return nil
}

package apikey

import (
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"
)

// WorkerFile is the name of the built-in worker's settings in the repository's directory for local files.
const WorkerFile = "worker.yaml"

// Chosen returns the variables that the built-in worker is told to read its key from, by the settings in the directory
// for local files or by its arguments.
func Chosen(local string, args []string) (variables []string) {
	var settings struct {
		KeyEnv string `yaml:"key_env"`
	}
	// Settings that cannot be read are the worker's to report, and must not stop a run of other hosts.
	data, _ := os.ReadFile(filepath.Join(local, WorkerFile))
	_ = yaml.Unmarshal(data, &settings)
	if settings.KeyEnv != "" {
		variables = append(variables, settings.KeyEnv)
	}
	for i, arg := range args {
		if name, ok := strings.CutPrefix(arg, "--key-env="); ok {
			variables = append(variables, name)
		} else if i > 0 && args[i-1] == "--key-env" {
			variables = append(variables, arg)
		}
	}
	return variables
}

package state

import (
	"fmt"
	"path"
	"strings"

	"lodestar/plan"
)

// shardOf folds the FNV-1a hash of an id, in lower case, into one byte.
func shardOf(id string) int {
	sum := uint32(2166136261)
	for _, c := range []byte(strings.ToLower(id)) {
		sum = (sum ^ uint32(c)) * 16777619
	}
	return int(byte(sum ^ sum>>8 ^ sum>>16 ^ sum>>24))
}

func shardDir(dir string, shard int) string { return fmt.Sprintf("%s/%02x", dir, shard) }

// sharded returns the path of id's entry below dir.
func sharded(dir, id string) string { return shardDir(dir, shardOf(id)) + "/" + id }

// subjectDir returns the directory below top that holds a task's records, or the plan's own for the empty task.
func subjectDir(top, task string) string {
	if task == "" {
		return top + "/plan"
	}
	return sharded(top, task)
}

func taskPath(id string) string { return sharded(tasksDir, id) + ".yaml" }

// taskOfPath returns the id of the task whose record has this path.
func taskOfPath(name string) (string, bool) {
	id := strings.TrimSuffix(path.Base(name), ".yaml")
	return id, taskPath(id) == name
}

func isIndexFile(file string) bool {
	return file == summaryFile || strings.HasPrefix(file, tasksDir+"/") && strings.HasSuffix(file, shardFile)
}

// mainRecord returns the file that a ref's tree must have, or "" for a kind of ref that this release does not know.
func mainRecord(ref string) (string, error) {
	if id, ok := strings.CutPrefix(ref, PlanPrefix); ok {
		return planFile, plan.CheckID(id)
	}
	if id, ok := strings.CutPrefix(ref, AgentPrefix); ok {
		return agentFile, plan.CheckID(id)
	}
	if ref == ConfigRef {
		return configFile, nil
	}
	return "", nil
}

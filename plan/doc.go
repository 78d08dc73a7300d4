// Package plan holds the rules of plans: tasks, checklists, the dependency graph and the lifecycle.
//
// It is pure. It reads no file and no clock; whoever stores a plan supplies both.
package plan

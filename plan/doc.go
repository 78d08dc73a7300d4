// Package plan holds the rules of plans: tasks, checklists, the dependency graph and the lifecycle.
//
// A [Plan] passes through its states by [Plan.Become]. A [Task] has a definition, which a file gives it (see
// [lodestar/plan/format]), and a [Progress], which methods such as [Task.Finish] and [Task.Verify] change. A method
// that refuses leaves its task or plan as it was.
//
// [Check] finds the faults that would keep a set of tasks from being finished. A [Graph] works out which tasks are
// ready, and [WorkOrder] which of them goes first.
//
// It is pure. It reads no file and no clock; whoever stores a plan supplies both. The yaml tags are the names in
// Lodestar's stored format. No value is safe to change from several goroutines at once.
package plan

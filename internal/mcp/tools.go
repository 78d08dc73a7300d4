package mcp

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/history"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/review"
	"lodestar/internal/ops/tasks"
)

// workerTools is all that a working agent needs. Every byte of it is in each agent's context, so the descriptions are
// short and the instructions explain the common arguments.
func workerTools() []tool {
	return []tool{
		offer(&report.Status, "Overview and next steps"),
		offer(&agents.AgentJoin, "Join, or resume by name"),
		offer(&agents.AgentHeartbeat, "Say what you do; keeps a lease"),
		offer(&agents.AgentBrief, "A task's instructions"),
		offer(&agents.AgentLeave, "Release tasks and leave"),
		offer(&tasks.TaskNext, "Claimable tasks"),
		offer(&tasks.TaskList, "List tasks"),
		offer(&tasks.TaskShow, "A task in full"),
		offer(&agents.TaskContext, "A task's code"),
		offer(&tasks.TaskCreate, "Add a task"),
		offer(&tasks.TaskUpdate, "Edit or hold a task"),
		offer(&tasks.TaskClaim, "Lease a task, or the next. worktree: own checkout"),
		offer(&ops.TaskRenew, "Extend a lease"),
		offer(&tasks.TaskRelease, "Give a task up"),
		offer(&tasks.TaskTick, "Tick items, or set in_progress, open, deferred (with reason)"),
		offer(&tasks.TaskSave, "Record progress"),
		offer(&tasks.TaskAsk, "Ask a person, then stop"),
		offer(&landings.TaskDone, "Finish a task. commit: its edits; verify: accept it"),
		offer(&landings.TaskVerify, "Accept a done task"),
		offer(&tasks.TaskReject, "Send back. comments: PATH:LINE:TEXT"),
		offer(&messages.MsgSend, "Send text to agent:NAME or task:ID"),
		offer(&messages.MsgInbox, "Unread messages"),
		offer(&messages.MsgThread, "A task's thread"),
		offer(&messages.MsgAck, "Mark read"),
		offer(&messages.HandoffPut, "Leave a note. verdict: approve, revise or reject"),
		offer(&messages.HandoffGet, "Read a handoff"),
		offer(&checks.Check, "Run the checks"),
		offer(&flows.FlowPrompt, "A flow's stage"),
		offer(&flows.FlowSubmit, "Answer a flow's stage"),
	}
}

// leadTools adds planning, merging and syncing. Trust, uninstall and changing settings or flows are for people and are
// never tools: the server runs outside an agent's sandbox, and settings can hold commands.
func leadTools() []tool {
	return []tool{
		offer(&admin.Init, ""), offer(&messages.Log, ""), offer(&plans.Import, ""),
		offer(&history.Search, ""), offer(&history.Why, ""),
		offer(&review.Diff, ""), offer(&admin.Sync, ""), offer(&landings.Merge, ""),
		offer(&agents.AgentList, ""), offer(&messages.HandoffList, ""), offer(&admin.ConfigGet, ""),
		offer(&plans.PlanCreate, ""), offer(&plans.PlanAdd, ""), offer(&plans.PlanLint, ""), offer(&plans.PlanUpdate, ""),
		offer(&plans.PlanValidate, ""), offer(&plans.PlanStart, ""), offer(&plans.PlanShow, ""), offer(&plans.PlanList, ""),
		offer(&plans.PlanPause, ""), offer(&plans.PlanResume, ""),
		offer(&plans.PlanAbandon, ""), offer(&plans.PlanReopen, ""), offer(&plans.PlanRefresh, ""),
		offer(&tasks.TaskCancel, ""), offer(&tasks.TaskReopen, ""), offer(&tasks.TaskGraph, ""),
		offer(&tasks.TaskMove, ""), offer(&tasks.TaskAnswer, ""),
		offer(&flows.FlowList, ""), offer(&flows.FlowStart, ""), offer(&flows.FlowStatus, ""), offer(&flows.FlowStop, ""),
		offer(&flows.FlowResume, ""), offer(&flows.FlowReplay, ""), offer(&flows.FlowTrace, ""),
		offer(&admin.WorktreeList, ""), offer(&admin.WorktreePath, ""), offer(&admin.WorktreePrune, ""),
	}
}

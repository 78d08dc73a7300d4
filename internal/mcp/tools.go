package mcp

import "lodestar/internal/ops"

// workerTools is all that a working agent needs. Every byte of it is in each agent's context, so the descriptions are
// short and the instructions explain the common arguments.
func workerTools() []tool {
	return []tool{
		offer(&ops.Status, "Plans, tasks, agents, and what to do next"),
		offer(&ops.AgentJoin, "Join, or resume by name"),
		offer(&ops.AgentHeartbeat, "Say what you are doing; keeps a lease alive"),
		offer(&ops.AgentBrief, "A task's full instructions"),
		offer(&ops.AgentLeave, "Release your tasks and leave"),
		offer(&ops.TaskNext, "Claimable tasks, best first"),
		offer(&ops.TaskList, "List tasks"),
		offer(&ops.TaskShow, "A task in full"),
		offer(&ops.TaskContext, "The code that a task is about"),
		offer(&ops.TaskCreate, "Add a task to a plan, or to the backlog"),
		offer(&ops.TaskUpdate, "Edit a task, or hold it for a person"),
		offer(&ops.TaskClaim, "Lease a task, or the best with next. worktree gives it its own checkout"),
		offer(&ops.TaskRenew, "Extend a lease"),
		offer(&ops.TaskRelease, "Give a task up"),
		offer(&ops.TaskTick, "Mark checklist items completed, or in_progress, open, deferred (with reason)"),
		offer(&ops.TaskSave, "Record progress for whoever continues"),
		offer(&ops.TaskDone, "Finish a task. commit commits its worktree; verify also accepts it"),
		offer(&ops.TaskVerify, "Accept a done task and land its code"),
		offer(&ops.TaskReject, "Send a done task back"),
		offer(&ops.MsgSend, "Send text to agent:NAME or task:ID"),
		offer(&ops.MsgInbox, "Unread direct messages"),
		offer(&ops.MsgThread, "A task's thread"),
		offer(&ops.MsgAck, "Acknowledge messages up to a cursor"),
		offer(&ops.HandoffPut, "Leave a typed note. verdict: approve, revise or reject"),
		offer(&ops.HandoffGet, "Read a handoff"),
		offer(&ops.Check, "Run the checks now"),
		offer(&ops.FlowPrompt, "What a flow's stage asks"),
		offer(&ops.FlowSubmit, "Answer a flow's stage"),
	}
}

// leadTools adds planning, merging and syncing. Trust, uninstall and changing settings or flows are for people and are never
// tools: the server runs outside an agent's sandbox, and settings can hold commands.
func leadTools() []tool {
	return []tool{
		offer(&ops.Init, ""), offer(&ops.Log, ""), offer(&ops.Import, ""), offer(&ops.Sync, ""), offer(&ops.Merge, ""),
		offer(&ops.AgentList, ""), offer(&ops.HandoffList, ""), offer(&ops.ConfigGet, ""),
		offer(&ops.PlanCreate, ""), offer(&ops.PlanAdd, ""), offer(&ops.PlanLint, ""), offer(&ops.PlanUpdate, ""),
		offer(&ops.PlanValidate, ""), offer(&ops.PlanStart, ""), offer(&ops.PlanShow, ""), offer(&ops.PlanList, ""),
		offer(&ops.PlanPause, ""), offer(&ops.PlanResume, ""), offer(&ops.PlanAbandon, ""), offer(&ops.PlanRefresh, ""),
		offer(&ops.TaskCancel, ""), offer(&ops.TaskReopen, ""), offer(&ops.TaskGraph, ""),
		offer(&ops.FlowList, ""), offer(&ops.FlowStart, ""), offer(&ops.FlowStatus, ""), offer(&ops.FlowStop, ""),
		offer(&ops.FlowResume, ""), offer(&ops.FlowReplay, ""), offer(&ops.FlowTrace, ""),
		offer(&ops.WorktreeList, ""), offer(&ops.WorktreePath, ""), offer(&ops.WorktreePrune, ""),
	}
}

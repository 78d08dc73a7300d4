package cli

import (
	"slices"

	"lodestar/internal/ops"
)

// commands lists every command.
func commands() []command {
	return slices.Concat([]command{
		bind(&ops.Init, renderInit),
		bind(&ops.Status, renderStatus),
		bind(&ops.Sync, renderSync),
		bind(&ops.Log, renderLog),
		bind(&ops.Import, renderRevision),
		bind(&ops.ExportSnapshot, renderJSON),
		bind(&ops.ExportSpec, renderExportSpec),
		bind(&ops.ConfigGet, renderConfig),
		bind(&ops.ConfigSet, renderConfigSet),
		bind(&ops.ConfigImport, renderConfig),
		bind(&ops.ConfigEdit, renderConfig),
		bind(&ops.Trust, renderTrust),
		bind(&ops.Uninstall, renderUninstall),

		bind(&ops.AgentJoin, renderAgentJoin),
		bind(&ops.AgentList, renderAgentList),
		bind(&ops.AgentHeartbeat, renderAgentHeartbeat),
		bind(&ops.AgentLeave, renderAgentLeave),
		bind(&ops.AgentBrief, renderAgentBrief),

		bind(&ops.PlanCreate, renderPlanCreate),
		bind(&ops.PlanAdd, renderRevision),
		bind(&ops.PlanLint, renderPlanLint),
		bind(&ops.PlanValidate, renderPlanValidate),
		bind(&ops.PlanStart, renderPlanStart),
		bind(&ops.PlanShow, renderPlanShow),
		bind(&ops.PlanList, renderPlanList),
		bind(&ops.PlanUpdate, renderRevision),
		bind(&ops.PlanRefresh, renderPlanRefresh),
		bind(&ops.PlanPause, renderPlanState),
		bind(&ops.PlanResume, renderPlanState),
		bind(&ops.PlanAbandon, renderPlanState),

		bind(&ops.TaskCreate, renderTaskCreate),
		bind(&ops.TaskList, renderTaskList),
		bind(&ops.TaskShow, renderTaskShow),
		bind(&ops.TaskContext, renderTaskContext),
		bind(&ops.TaskNext, renderTaskNext),
		bind(&ops.TaskClaim, renderTaskClaim),
		bind(&ops.TaskRenew, renderTaskRenew),
		bind(&ops.TaskRelease, renderTaskStatus("Released")),
		bind(&ops.TaskTick, renderTaskTick),
		bind(&ops.TaskDone, renderTaskDone),
		bind(&ops.TaskVerify, renderTaskDone),
		bind(&ops.TaskSave, renderTaskSave),
		bind(&ops.TaskUpdate, renderTaskUpdate),
		bind(&ops.TaskCancel, renderTaskChange("Cancelled")),
		bind(&ops.TaskReopen, renderTaskChange("Reopened")),
		bind(&ops.TaskReject, renderTaskChange("Rejected")),
		bind(&ops.TaskGraph, renderTaskGraph),

		bind(&ops.MsgSend, renderMsgSend),
		bind(&ops.MsgInbox, renderMessages),
		bind(&ops.MsgThread, renderMessages),
		bind(&ops.MsgAck, renderMsgAck),
		bind(&ops.HandoffPut, renderHandoffPut),
		bind(&ops.HandoffGet, renderHandoffGet),
		bind(&ops.HandoffList, renderHandoffList),

		bind(&ops.AskList, renderAskList),
		bind(&ops.AskAllow, renderAskAnswer),
		bind(&ops.AskDeny, renderAskAnswer),

		bind(&ops.Check, renderCheck),
		bind(&ops.FlowList, renderFlowList),
		bind(&ops.FlowAdd, renderFlowAdd),
		bind(&ops.FlowStart, renderFlowState),
		bind(&ops.FlowStatus, renderFlowState),
		bind(&ops.FlowPrompt, renderFlowPrompt),
		bind(&ops.FlowSubmit, renderFlowState),
		bind(&ops.FlowStop, renderFlowState),
		bind(&ops.FlowResume, renderFlowState),
		bind(&ops.FlowReplay, renderFlowState),
		bind(&ops.FlowTrace, renderFlowTrace),

		bind(&ops.WorktreeList, renderWorktreeList),
		bind(&ops.WorktreePath, renderWorktreePath),
		bind(&ops.WorktreePrune, renderWorktreePrune),
		bind(&ops.Merge, renderMerge),

		runCommand{},
		serveCommand{},
		boardCommand{},
		watchCommand{},
	}, upkeepCommands(), setupCommands())
}

func groupSummary(noun string) string {
	switch noun {
	case "agent":
		return "Join, and see who else is here"
	case "ask":
		return "Answer built-in workers that ask for permission"
	case "config":
		return "Read and change the project settings"
	case "export":
		return "Print the state for other programs"
	case "flow":
		return "Pass work from role to role through gates"
	case "handoff":
		return "Pass typed notes and verdicts between roles"
	case "mcp":
		return "Serve Lodestar to agent programs"
	case "msg":
		return "Send and read messages"
	case "worktree":
		return "Find and tidy the worktrees of plans and tasks"
	case "plan":
		return "Add, validate, start and inspect plans"
	case "task":
		return "Find, claim and finish tasks"
	}
	return ""
}

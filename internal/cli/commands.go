package cli

import (
	"slices"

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

// commands lists every command.
func commands() []command {
	return slices.Concat([]command{
		bind(&admin.Init, renderInit),
		bind(&report.Status, renderStatus),
		bind(&admin.Sync, renderSync),
		bind(&messages.Log, renderLog),
		bind(&history.Search, renderSearch),
		bind(&history.Why, renderWhy),
		bind(&plans.Import, renderRevision),
		bind(&report.ExportSnapshot, renderJSON),
		bind(&report.ExportSpec, renderExportSpec),
		bind(&admin.ConfigGet, renderConfig),
		bind(&admin.ConfigSet, renderConfigSet),
		bind(&admin.ConfigImport, renderConfig),
		bind(&admin.ConfigEdit, renderConfig),
		bind(&admin.Trust, renderTrust),
		bind(&admin.Uninstall, renderUninstall),

		bind(&agents.AgentJoin, renderAgentJoin),
		bind(&agents.AgentList, renderAgentList),
		bind(&agents.AgentHeartbeat, renderAgentHeartbeat),
		bind(&agents.AgentLeave, renderAgentLeave),
		bind(&agents.AgentBrief, renderAgentBrief),

		bind(&plans.PlanCreate, renderPlanCreate),
		bind(&plans.PlanAdd, renderPlanAdd),
		bind(&plans.PlanLint, renderPlanLint),
		bind(&plans.PlanValidate, renderPlanValidate),
		bind(&plans.PlanStart, renderPlanStart),
		bind(&plans.PlanShow, renderPlanOrDocument),
		bind(&plans.PlanList, renderPlanList),
		bind(&plans.PlanUpdate, renderRevision),
		bind(&plans.PlanRefresh, renderPlanRefresh),
		bind(&plans.PlanPause, renderPlanState),
		bind(&plans.PlanResume, renderPlanState),
		bind(&plans.PlanAbandon, renderPlanState),
		bind(&plans.PlanReopen, renderPlanState),

		bind(&tasks.TaskCreate, renderTaskCreate),
		bind(&tasks.TaskList, renderTaskList),
		bind(&tasks.TaskShow, renderTaskShow),
		bind(&agents.TaskContext, renderTaskContext),
		bind(&tasks.TaskNext, renderTaskNext),
		bind(&tasks.TaskClaim, renderTaskClaim),
		bind(&ops.TaskRenew, renderTaskRenew),
		bind(&tasks.TaskRelease, renderTaskStatus("Released")),
		bind(&tasks.TaskTick, renderTaskTick),
		bind(&landings.TaskDone, renderTaskDone),
		bind(&landings.TaskVerify, renderTaskDone),
		bind(&review.Approve, renderApprove),
		bind(&tasks.TaskSave, renderTaskSave),
		bind(&tasks.TaskAsk, renderTaskAsk),
		bind(&tasks.TaskAnswer, renderTaskAnswer),
		bind(&tasks.TaskUpdate, renderTaskUpdate),
		bind(&tasks.TaskMove, renderTaskMove),
		bind(&tasks.TaskCancel, renderTaskChange("Cancelled")),
		bind(&tasks.TaskReopen, renderTaskChange("Reopened")),
		bind(&tasks.TaskReject, renderTaskChange("Rejected")),
		bind(&tasks.TaskGraph, renderTaskGraph),

		bind(&messages.MsgSend, renderMsgSend),
		bind(&messages.MsgInbox, renderMessages),
		bind(&messages.MsgThread, renderMessages),
		bind(&messages.MsgAck, renderMsgAck),
		bind(&messages.HandoffPut, renderHandoffPut),
		bind(&messages.HandoffGet, renderHandoffGet),
		bind(&messages.HandoffList, renderHandoffList),

		bind(&report.AskList, renderAskList),
		bind(&report.AskAllow, renderAskAnswer),
		bind(&report.AskDeny, renderAskAnswer),

		bind(&checks.Check, renderCheck),
		bind(&flows.FlowList, renderFlowList),
		bind(&flows.FlowAdd, renderFlowAdd),
		bind(&flows.FlowStart, renderFlowState),
		bind(&flows.FlowStatus, renderFlowState),
		bind(&flows.FlowPrompt, renderFlowPrompt),
		bind(&flows.FlowSubmit, renderFlowState),
		bind(&flows.FlowStop, renderFlowState),
		bind(&flows.FlowResume, renderFlowState),
		bind(&flows.FlowReplay, renderFlowState),
		bind(&flows.FlowTrace, renderFlowTrace),

		bind(&admin.WorktreeList, renderWorktreeList),
		bind(&admin.WorktreePath, renderWorktreePath),
		bind(&admin.WorktreePrune, renderWorktreePrune),
		bind(&landings.Merge, renderMerge),

		diffCommand{},
		reviewCommand{},
		runCommand{},
		serveCommand{},
		boardCommand{},
		watchCommand{},
	}, upkeepCommands(), setupCommands())
}

func groupSummary(noun string) string {
	switch noun {
	case "agent":
		return "Join as an agent, and list the others"
	case "ask":
		return "Allow or deny what Lodestar's built-in agent asks to do"
	case "config":
		return "Read and change the project settings"
	case "export":
		return "Print the state for other programs"
	case "flow":
		return "Take a task through stages, such as test, code and review"
	case "handoff":
		return "Leave notes and review verdicts for the next agent"
	case "mcp":
		return "Serve the commands to agent programs as MCP tools"
	case "msg":
		return "Send and read messages"
	case "worktree":
		return "Find and tidy the worktrees of plans and tasks"
	case "plan":
		return "Add, validate, start and inspect plans"
	case "task":
		return "Add, claim, finish and approve tasks"
	}
	return ""
}

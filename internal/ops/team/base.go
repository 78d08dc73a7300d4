package team

import (
	"lodestar/internal/judge"
	"lodestar/internal/ops"
)

// BaseRequest names a task and a check that it has failed.
type BaseRequest struct {
	ops.TaskRequest
	Check string
}

// TeamCheckBase runs a check without a task's work, and returns its result if it fails there too.
var TeamCheckBase = teamOp(ops.Writes, checkBase)

func checkBase(c *ops.Call, req BaseRequest) ([]judge.Result, error) {
	subject, err := loadSubject(c, req.TaskRequest)
	if err != nil {
		return nil, err
	}
	return subject.FailuresOnBase(req.Check)
}

package review

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
)

// CommentRequest is a comment, as PATH:LINE:TEXT, on the work in a commit.
type CommentRequest struct{ Commit, Comment string }

// CheckComment refuses a comment as a rejection would, and otherwise returns its code. It is no command of its own.
var CheckComment = ops.Op[CommentRequest, string]{Info: ops.Info{Name: "review", Effect: ops.Reads}, Func: checkComment}

func checkComment(c *ops.Call, req CommentRequest) (string, error) {
	if _, err := c.Open(); err != nil {
		return "", err
	}
	comments, err := tasks.ReadComments(c, req.Commit, []string{req.Comment})
	if err != nil {
		return "", err
	}
	return comments[0].Code, nil
}

package worktree

import (
	"context"
	"fmt"
)

type warningsKey struct{}

// WithWarnings returns a context under which this package and package merge tell report what they had to leave
// undone without failing, such as a submodule that could not be filled. Ensure returns its warnings instead.
func WithWarnings(ctx context.Context, report func(warning string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, report)
}

func warn(ctx context.Context, format string, args ...any) {
	if report, ok := ctx.Value(warningsKey{}).(func(string)); ok {
		report(fmt.Sprintf(format, args...))
	}
}

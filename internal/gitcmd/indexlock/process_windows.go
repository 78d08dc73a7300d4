package indexlock

import (
	"context"
	"io/fs"
)

// Windows does not tell where another process is working, so only marked locks are removed there.

func madeByThisUser(fs.FileInfo) bool { return false }

func listProcesses(context.Context) ([]process, error) { return nil, errOwnerUnknown }

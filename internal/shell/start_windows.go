package shell

import (
	"os/exec"

	"golang.org/x/sys/windows"
)

// start starts cmd in a job object, and returns what kills that job.
func start(cmd *exec.Cmd) (killAll func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	killAll = func() {
		_ = windows.TerminateJobObject(job, 1)
		_ = windows.CloseHandle(job)
	}
	if err := cmd.Start(); err != nil {
		killAll()
		return nil, err
	}
	// A process that cannot be opened has ended already.
	if process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(cmd.Process.Pid)); err == nil {
		_ = windows.AssignProcessToJobObject(job, process)
		_ = windows.CloseHandle(process)
	}
	return killAll, nil
}

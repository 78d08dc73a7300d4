package process

import (
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Start starts cmd in a job object, which Windows ends when this process does. With daemons true, a descendant may ask
// to leave it.
func Start(cmd *exec.Cmd, daemons bool) (*Group, error) {
	if err := Prepare(cmd); err != nil {
		return nil, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &Group{
		terminate: func() { _ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(cmd.Process.Pid)) },
		kill: func() {
			_ = windows.TerminateJobObject(job, 1)
			_ = windows.CloseHandle(job)
		},
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if daemons {
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	}
	g.release = func() int {
		limits.BasicLimitInformation.LimitFlags &^= windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_ = setLimits(job, &limits)
		_ = windows.CloseHandle(job)
		return 0
	}
	if err := setLimits(job, &limits); err != nil {
		g.Kill()
		return nil, err
	}
	attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
	if err := cmd.Start(); err != nil {
		g.Kill()
		return nil, err
	}
	// A process that cannot be opened has ended already.
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE
	if started, err := windows.OpenProcess(access, false, uint32(cmd.Process.Pid)); err == nil {
		_ = windows.AssignProcessToJobObject(job, started)
		_ = windows.CloseHandle(started)
	}
	return g, nil
}

func setLimits(job windows.Handle, limits *windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION) error {
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	return err
}

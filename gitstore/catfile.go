package gitstore

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"lodestar/gitstore/internal/odb"
	"lodestar/internal/gitcmd"
)

// catFile reads objects through one git cat-file process, started on first use and again after a failure. The process
// ends when its input closes, so it does not outlive us.
type catFile struct {
	git gitcmd.Git

	mu     sync.Mutex
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func (c *catFile) read(id odb.ID) (o odb.Object, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A running git can be caught out by a repack, or have been killed, so only a fresh one is believed.
	for range 2 {
		if c.cmd == nil {
			if err := c.start(); err != nil {
				return o, fmt.Errorf("start git cat-file: %w", err)
			}
		}
		o, err = c.ask(id)
		if err == nil {
			return o, nil
		}
		if died := c.stop(); died != nil {
			err = died
		}
	}
	return o, fmt.Errorf("read object %s: %w", id, err)
}

func (c *catFile) start() error {
	cmd := c.git.Command(context.Background(), "cat-file", "--batch")
	c.stderr.Reset()
	cmd.Stderr = &c.stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return errors.Join(err, in.Close())
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.cmd, c.in, c.out = cmd, in, bufio.NewReader(out)
	return nil
}

func (c *catFile) ask(id odb.ID) (odb.Object, error) {
	if _, err := io.WriteString(c.in, id.String()+"\n"); err != nil {
		return odb.Object{}, err
	}
	header, err := c.out.ReadString('\n')
	if err != nil {
		return odb.Object{}, err
	}
	fields := strings.Fields(header)
	if len(fields) == 2 && fields[1] == "missing" {
		return odb.Object{}, odb.ErrMissing
	}
	if len(fields) == 3 {
		kind, kindErr := plumbing.ParseObjectType(fields[1])
		size, sizeErr := strconv.ParseUint(fields[2], 10, 31)
		if kindErr == nil && sizeErr == nil {
			data := make([]byte, size+1) // a newline follows
			_, err := io.ReadFull(c.out, data)
			return odb.Object{ID: id, Type: kind, Data: data[:size]}, err
		}
	}
	return odb.Object{}, fmt.Errorf("git cat-file printed %q", header)
}

// stop ends the process, and returns its failure if it had one.
func (c *catFile) stop() error {
	if c.cmd == nil {
		return nil
	}
	_ = c.in.Close()                  // Wait reports what matters
	_, _ = io.Copy(io.Discard, c.out) // git may be blocked on output that was not read
	err := c.cmd.Wait()
	c.cmd = nil
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		stderr := strings.TrimSpace(c.stderr.String())
		return &gitcmd.Error{Args: []string{"cat-file"}, Code: exit.ExitCode(), Stderr: stderr}
	}
	return err
}

func (c *catFile) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stop()
}

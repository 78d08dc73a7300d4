// Package giteatest runs a real Gitea on loopback, once for all the tests of a package.
package giteatest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

// Server is a running Gitea.
type Server struct {
	// URL is its front page, without a final slash.
	URL   string
	admin *User
	dir   string
	web   *exec.Cmd
}

var (
	running  *Server
	startOne = sync.OnceValue(start)
)

// Start returns the package's server, or skips the test if gitea or tea is not installed. TestMain must call Stop.
func Start(t testing.TB) *Server {
	t.Helper()
	gittest.SkipIfShort(t)
	needed := []string{"gitea", "tea"}
	if os.Getuid() == 0 {
		needed = append(needed, "setpriv")
	}
	for _, name := range needed {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("%s is not installed", name)
		}
	}
	require.NoError(t, startOne())
	return running
}

// Stop ends the server, if a test has started it.
func Stop() {
	if running == nil {
		return
	}
	if running.web != nil {
		_ = running.web.Process.Kill() // it may have ended by itself
		_ = running.web.Wait()
	}
	_ = os.RemoveAll(running.dir)
}

const configuration = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]s
ROOT_URL = http://127.0.0.1:%[1]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1000$50
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[federation]
ENABLED = false
[cron.update_checker]
ENABLED = false
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Error
`

func start() error {
	dir, err := os.MkdirTemp("", "gitea")
	if err != nil {
		return err
	}
	s := &Server{dir: dir}
	running = s
	port, err := freePort()
	if err != nil {
		return err
	}
	s.URL = "http://127.0.0.1:" + port
	if err := s.install(port); err != nil {
		return err
	}
	if err := s.run("migrate"); err != nil {
		return err
	}
	err = s.run("admin", "user", "create", "--admin", "--username", "keeper", "--password", password,
		"--email", "keeper@example.com", "--must-change-password=false")
	if err != nil {
		return err
	}
	s.admin = &User{Name: "keeper", server: s}
	web := s.command("web")
	if err := web.Start(); err != nil {
		return err
	}
	s.web = web
	return s.awaitHealth()
}

func freePort() (string, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

// nobody is the user that the server runs as for root, since it refuses to run as root.
const nobody = 65534

// install writes the configuration. For root it also copies the program to where another user can run it.
func (s *Server) install(port string) error {
	ini := filepath.Join(s.dir, "app.ini")
	if err := os.WriteFile(ini, fmt.Appendf(nil, configuration, port), 0o600); err != nil {
		return err
	}
	program, err := exec.LookPath("gitea")
	if err != nil {
		return err
	}
	if os.Getuid() != 0 {
		return os.Symlink(program, filepath.Join(s.dir, "gitea"))
	}
	if err := exec.CommandContext(context.Background(), "cp", program, s.dir).Run(); err != nil {
		return err
	}
	return errors.Join(os.Chown(s.dir, nobody, nobody), os.Chown(ini, nobody, nobody))
}

func (s *Server) command(args ...string) *exec.Cmd {
	line := append([]string{filepath.Join(s.dir, "gitea"), "--config", filepath.Join(s.dir, "app.ini")}, args...)
	if os.Getuid() == 0 {
		id := fmt.Sprint(nobody)
		line = append([]string{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"}, line...)
	}
	cmd := exec.CommandContext(context.Background(), line[0], line[1:]...)
	cmd.Dir = s.dir
	cmd.Env = []string{"HOME=" + s.dir, "GITEA_WORK_DIR=" + s.dir, "USER=gitea", "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (s *Server) run(args ...string) error {
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("gitea %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return nil
}

func (s *Server) awaitHealth() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		if status, _, _ := s.admin.request(ctx, http.MethodGet, "version", nil); status == http.StatusOK {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.New("gitea did not start")
}

package giteatest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

const password = "only-for-tests"

// Fields is the body of a request to the API.
type Fields map[string]any

// User is an account on the server.
type User struct {
	Name, Token string
	server      *Server
}

var users atomic.Int64

// NewUser makes an account that no other test has.
func (s *Server) NewUser(t testing.TB) *User {
	t.Helper()
	u := &User{Name: fmt.Sprint("user", users.Add(1)), server: s}
	s.admin.API(t, "POST", "admin/users", Fields{
		"username": u.Name, "email": u.Name + "@example.com", "password": password, "must_change_password": false,
	}, nil)
	var token struct{ SHA1 string }
	u.API(t, "POST", "users/"+u.Name+"/tokens", Fields{"name": "test", "scopes": []string{"all"}}, &token)
	u.Token = token.SHA1
	return u
}

// NewRepo makes an empty public repository, and returns OWNER/NAME.
func (u *User) NewRepo(t testing.TB, name string) string {
	t.Helper()
	u.API(t, "POST", "user/repos", Fields{"name": name, "default_branch": "main"}, nil)
	return u.Name + "/" + name
}

// Remote returns the URL with which the user fetches from and pushes to OWNER/NAME.
func (u *User) Remote(repo string) string {
	return strings.Replace(u.server.URL, "://", "://"+u.Name+":"+u.Token+"@", 1) + "/" + repo + ".git"
}

// LogIn gives tea the user's login, in a directory of its own. It returns the value for XDG_CONFIG_HOME.
func (u *User) LogIn(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	const form = "logins:\n- {name: test, url: %q, token: %q, user: %q}\n"
	gittest.Write(t, dir, "tea/config.yml", fmt.Sprintf(form, u.server.URL, u.Token, u.Name))
	return dir
}

// API calls a path below /api/v1, which must succeed. It decodes the reply into answer, unless that is nil.
func (u *User) API(t testing.TB, method, path string, fields Fields, answer any) {
	t.Helper()
	status, reply, err := u.request(t.Context(), method, path, fields)
	require.NoError(t, err)
	require.Less(t, status, http.StatusMultipleChoices, "%s %s: %s", method, path, reply)
	if answer != nil {
		require.NoError(t, json.Unmarshal(reply, answer))
	}
}

// Merge merges a pull request in a style such as squash, merge or rebase, once the server has found that it can.
func (u *User) Merge(t testing.TB, repo string, number int, style string) {
	t.Helper()
	path := fmt.Sprintf("repos/%s/pulls/%d/merge", repo, number)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		status, reply, err := u.request(t.Context(), "POST", path, Fields{"Do": style})
		require.NoError(t, err)
		if status == http.StatusOK {
			return
		}
		require.True(t, time.Now().Before(deadline), "%s: %d %s", path, status, reply)
	}
}

func (u *User) request(ctx context.Context, method, path string, fields Fields) (status int, reply []byte, err error) {
	body, err := json.Marshal(fields)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, u.server.URL+"/api/v1/"+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(u.Name, password)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }() // only read
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

package board

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"

	"lodestar/internal/ops"
)

// WriteAccess lets whoever has its token use the board, and act through it as a person.
type WriteAccess struct {
	token string
	env   ops.Env
}

// NewWriteAccess makes a token, which is kept only in memory. Actions run in env, without its agent.
func NewWriteAccess(env ops.Env) *WriteAccess { return &WriteAccess{rand.Text(), asPerson(env)} }

// Fragment returns the end of the URL that hands the token to the page. A browser sends a fragment to nobody.
func (a *WriteAccess) Fragment() string { return "#token=" + a.token }

// require refuses a request without the token. The token comes in a header: no other site can make a browser add
// that, while a cookie would go to every port of this machine.
func (a *WriteAccess) require(next http.Handler) http.Handler {
	want := []byte("Bearer " + a.token)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), want) != 1 {
			const message = "This board needs its token. Open the whole URL that lodestar board --write printed."
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, message, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// readOnly refuses every request that is not a read.
func readOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "the board is read-only; start it with --write to act from it", http.StatusMethodNotAllowed)
			return
		}
		next.ServeHTTP(w, r)
	})
}

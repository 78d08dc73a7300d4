package embed_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/search/embed"
)

func TestEndpointsThatRefuseOrRequireAFormat(t *testing.T) {
	t.Parallel()
	for _, required := range []bool{false, true} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if strings.Contains(string(body), `"encoding_format"`) != required {
				http.Error(w, strings.Repeat("Invalid. ", 40)+"See encoding_format.", http.StatusBadRequest)
				return
			}
			_, _ = io.WriteString(w, `{"data":[{"index":0,"embedding":[0.5,0]}]}`)
		}))
		t.Cleanup(server.Close)
		vectors, err := embed.Endpoint{URL: server.URL, Model: "m"}.Embed(t.Context(), []string{"text"})
		require.NoError(t, err, "required: %v", required)
		assert.Equal(t, []embed.Vector{{127, 0}}, vectors)
	}
}

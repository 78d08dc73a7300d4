package words

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParts(t *testing.T) {
	for token, want := range map[string][]string{
		"parseHTTPRequest": {"parse", "http", "request"}, "MAX_RETRY_COUNT": {"max", "retry", "count"}, "__init__": {"init"},
		"userIDs": {"user", "ids"}, "sha256Sum": {"sha256", "sum"}, "größeÄndern": {"größe", "ändern"},
	} {
		assert.Equal(t, want, Parts(token))
	}
}

func TestProseMeetsCode(t *testing.T) {
	for prose, code := range map[string]string{
		"parsing configs": "ParseConfig", "retries stopped": "retry_stop", "classes": "Class", "validation": "validate",
		"read_file": "ReadFile", "登录": "// 用户登录",
	} {
		counts := Splitter{}.Count(code)
		terms := Query(prose, "")
		assert.NotEmpty(t, terms)
		for _, term := range terms {
			if term.Weight > 1 {
				assert.Contains(t, counts, term.Text, prose)
			}
		}
	}
	assert.Contains(t, Query("the task claim", ""), Term{"taskclaim", 1})
	assert.Empty(t, Query("of the", "* ( )"))
}

package secret_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/apikey"
	"lodestar/internal/secret"
)

// noise stands for the random part of a credential. The samples are put together so that no scanner reports this file.
func noise(n int) string { return strings.Repeat("Zq7"+"Wm2x", n)[:n] }

const dashes = "-----"

// samples has texts with the credential between « and ».
func samples() []string {
	body := "«" + noise(64) + "»"
	begin, end := dashes+"BEGIN RSA PRIVATE KEY"+dashes, dashes+"END RSA PRIVATE KEY"+dashes
	return []string{
		"pushing with «gh" + "p_" + noise(36) + "».",
		"\x1b[31m«github_" + "pat_" + noise(60) + "»\x1b[0m",
		"first\n«gl" + "pat-" + noise(20) + "»",
		"«sk-" + "ant-api03-" + noise(40) + "» «sk-" + noise(48) + "»",
		"id «AK" + "IA" + strings.ToUpper(noise(16)) + "»\naws_secret_access_key = «" + noise(40) + "»",
		"key=«AI" + "za" + noise(35) + "»&q=1",
		"«xo" + "xb-1234-" + noise(24) + "», «sk_" + "live_" + noise(24) + "», «np" + "m_" + noise(36) + "»",
		"cookie «ey" + "J" + noise(20) + ".ey" + "J" + noise(30) + "." + noise(43) + "»;",
		"dial postgres://app:«p@" + noise(5) + "»@db.example.com:5432/app failed",
		"redis://:«" + noise(9) + "»@cache:6379 and app:«" + noise(9) + "»@tcp(db:3306)/app",
		"Server=db;User Id=sa;Pass" + "word=«" + noise(9) + "!»;Encrypt=true",
		"host=db user=app pass" + "word=«swordfish» dbname=app",
		"> Authorization: Bearer «" + noise(30) + "»\r\n> X-Api-Key: «" + noise(30) + "»",
		`{"Authorization": "Basic «` + noise(12) + `==»"}`,
		"export DEPLOY_TOKEN=\"«" + noise(12) + "»\"",
		begin + "\n" + body + "\n" + body + "\n«" + noise(7) + "=»\n" + end + "\nok",
		begin + "\nProc-Type: 4,ENCRYPTED\n\n" + body + "\n«" + noise(8) + "»\n" + end,
		"12:00:01 " + begin + "\n12:00:01 " + body + "\n12:00:02 «" + noise(4) + "»\n12:00:02 " + end,
		begin + " " + body + " «" + noise(8) + "» " + end + " " + noise(40),
		"the value is «correct \"horse\" staple», or «url" + noise(7) + "»",
	}
}

func setVariables(t *testing.T) {
	t.Setenv("PGPASSWORD", `correct "horse" staple`)
	t.Setenv("DATABASE_URL", "postgres://app:"+"url"+noise(7)+"@db/app")
	t.Setenv("POSTGRES_PASSWORD", "postgres")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", t.TempDir())
	t.Setenv("TOKENIZERS_PARALLELISM", "sequential")
}

func printed(sample string) string { return strings.NewReplacer("«", "", "»", "").Replace(sample) }

func masked(sample string) string {
	parts := strings.Split(sample, "«")
	for i := 1; i < len(parts); i++ {
		_, parts[i], _ = strings.Cut(parts[i], "»")
	}
	return strings.Join(parts, apikey.Withheld)
}

func TestCredentialsAreMaskedAlsoInJSON(t *testing.T) {
	setVariables(t)
	for _, sample := range samples() {
		assert.Equal(t, masked(sample), secret.Mask(printed(sample)))
		assert.Equal(t, masked(sample), secret.Mask(masked(sample)), "masking again changes nothing")
		assert.NotEmpty(t, secret.Find(printed(sample)))

		quoted, err := json.Marshal(printed(sample))
		require.NoError(t, err)
		var decoded string
		require.NoError(t, json.Unmarshal([]byte(secret.Mask(string(quoted))), &decoded))
		assert.Equal(t, masked(sample), decoded)
	}
}

func TestOrdinaryOutputIsLeftAlone(t *testing.T) {
	setVariables(t)
	for _, text := range []string{
		"--- PASS: TestToken (0.00s)\nok  \texample.com/auth\t0.012s",
		"commit 3f786850e387550fdab836ed7e6dc881de23001b, sha256:" + strings.Repeat("9f86d081", 8),
		"golang.org/x/sys v0.1.0 h1:" + noise(43) + "=",
		"task-" + noise(30) + " sk-learn-is-a-library-for-python-3 550e8400-e29b-41d4-a716-446655440000",
		"ssh://git@example.com:22/a.git http://localhost:8080/@scope/name git@example.com:a/b.git",
		"postgres://user:password@localhost/db postgres://app:${DB_PASSWORD}@db https://u:***@host",
		"connect(host=host, password=password, sig=inspect.signature(f))",
		"Authorization: Bearer <token>; the Authorization: Bearer authentication scheme",
		"PWD=/home/app MAX_TOKENS=40960000 API_TOKEN=$API_TOKEN TOKEN_FILE=/run/token CACHE_KEY=linux-deps-12",
		"postgres runs sequential scans",
		"a key starts with " + dashes + "BEGIN PRIVATE KEY" + dashes + "\n" + strings.Repeat("and so on ", 40) + noise(40),
		dashes + "BEGIN CERTIFICATE" + dashes + "\n" + noise(64),
	} {
		assert.Equal(t, text, secret.Mask(text))
	}
}

func TestAStreamIsMaskedWhereverItIsDivided(t *testing.T) {
	setVariables(t)
	for _, sample := range samples() {
		text := []byte(printed(sample))
		for cut := range text {
			var stream secret.Stream
			got := stream.Next(text[:cut]) + stream.Next(text[cut:]) + stream.Rest()
			require.Equal(t, masked(sample), got, "divided at %d", cut)
		}
	}
}

func TestAnEndlessLineIsMaskedAndNotHeldBack(t *testing.T) {
	sample := strings.Repeat(strings.Repeat(".", 4001)+"«gh"+"p_"+noise(36)+"»", 100)
	var stream secret.Stream
	var got strings.Builder
	for _, letter := range []byte(printed(sample)) {
		got.WriteString(stream.Next([]byte{letter}))
	}
	assert.NotZero(t, got.Len())
	assert.Equal(t, masked(sample), got.String()+stream.Rest())
}

func TestAWithdrawnKeyIsStillKnown(t *testing.T) {
	t.Setenv("HOUSE_MODEL", "open"+noise(14))
	require.NoError(t, apikey.Withdraw(t.Context(), t.TempDir(), []string{"HOUSE_MODEL"}))
	assert.Equal(t, "the value of HOUSE_MODEL", secret.Find("it is open"+noise(14)))
}

package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"lodestar/internal/strictyaml"
	"lodestar/internal/worker"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/permit"
	"lodestar/internal/worker/tool"
)

// configFile lies in the repository's directory for local files. It can name commands, allow tools and say where keys
// go, so it is nothing that a remote, a checkout or the file tools can write.
const configFile = "worker.yaml"

// config is what the file and the flags can both set.
type config struct {
	Provider  string `yaml:"provider"`
	Model     string `yaml:"model"`
	BaseURL   string `yaml:"base_url"`
	KeyEnv    string `yaml:"key_env"`
	ToolCalls string `yaml:"tool_calls"`

	MaxTurns    int           `yaml:"max_turns"`
	MaxCost     string        `yaml:"max_cost"`
	MaxTokens   int           `yaml:"max_tokens"`
	Retries     int           `yaml:"retries"`
	Stall       time.Duration `yaml:"stall"`
	ToolTimeout time.Duration `yaml:"tool_timeout"`

	Allow []string `yaml:"allow"`
	Ask   []string `yaml:"ask"`
	Deny  []string `yaml:"deny"`

	Prices  map[string]string      `yaml:"prices"`
	Servers map[string]tool.Server `yaml:"mcp_servers"`
}

func defaults() config {
	return config{ToolCalls: "auto", MaxTurns: 200, Retries: 8, Stall: 10 * time.Minute, ToolTimeout: 10 * time.Minute}
}

// options is a command line.
type options struct {
	config
	price, budget            string
	dir, session, answers    string
	listen, events           string
	json, unattended, resume bool
	explain, schema          bool
	words                    []string
}

// flags returns the flags that fill o. Their defaults are what o holds, and their rules are added to its own.
func (o *options) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("lodestar-worker", pflag.ContinueOnError)
	f.SortFlags, f.Usage = false, func() {}
	f.StringVar(&o.Provider, "provider", o.Provider, "the `PROTOCOL`, anthropic or openai; by default the one whose key is set")
	f.StringVar(&o.Model, "model", o.Model, "the model's `NAME`")
	f.StringVar(&o.BaseURL, "base-url", o.BaseURL, "the server's `URL`, instead of the provider's own")
	f.StringVar(&o.KeyEnv, "key-env", o.KeyEnv, "the `VARIABLE` that holds the key, instead of the provider's usual one")
	f.StringVar(&o.ToolCalls, "tool-calls", o.ToolCalls, "the `WAY` to call tools: native, text, or auto for text if the server refuses tools")
	f.IntVar(&o.MaxTurns, "max-turns", o.MaxTurns, "stop once the conversation has `N` replies; 0 for no limit")
	f.StringVar(&o.MaxCost, "max-cost", o.MaxCost, "stop once the conversation has cost this many `USD`")
	f.StringVar(&o.budget, "budget", "", "stop once this process has spent this many `USD`")
	f.StringVar(&o.price, "price", "", "`IN,OUT`[,CACHE_READ[,CACHE_WRITE]] in USD per million tokens, which a limit on cost needs")
	f.IntVar(&o.MaxTokens, "max-tokens", o.MaxTokens, "cut a reply off at `N` tokens")
	f.IntVar(&o.Retries, "retries", o.Retries, "repeat a request up to `N` times after a rate limit or a passing failure")
	f.DurationVar(&o.Stall, "stall", o.Stall, "give a request up after this `TIME` without a byte")
	f.DurationVar(&o.ToolTimeout, "tool-timeout", o.ToolTimeout, "the `TIME` that a command or an MCP server's tool may take")
	add := func(rules *[]string) func(string) error {
		return func(rule string) error { *rules = append(*rules, rule); return nil }
	}
	f.Func("allow", "allow what matches `RULE`: TOOL or TOOL(PATTERN)", add(&o.Allow))
	f.Func("ask", "ask about what matches `RULE`, even if it is allowed", add(&o.Ask))
	f.Func("deny", "deny what matches `RULE`, whatever else is said", add(&o.Deny))
	f.BoolVar(&o.unattended, "unattended", false, `leave asks to "lodestar ask", even at a terminal`)
	f.BoolVar(&o.resume, "resume", false, "go on with the last conversation that began in this worktree")
	f.StringVar(&o.session, "session", "", "keep the transcript in `DIR`, and go on with an unfinished one there")
	f.StringVar(&o.answers, "answers", "", "keep remembered answers in `DIR`, instead of with the session")
	f.BoolVar(&o.json, "json", false, "print events as JSON lines")
	f.StringVar(&o.events, "events", "", "add events to `FILE` as JSON lines")
	f.StringVar(&o.listen, "listen", "", "serve events at http://`ADDR`/events, a loopback address such as 127.0.0.1:0")
	f.BoolVar(&o.schema, "schema", false, "print the JSON Schema of an event")
	f.BoolVar(&o.explain, "explain", false, "explain the command in a few lines")
	f.StringVarP(&o.dir, "directory", "C", "", "run as if started in `DIR`")
	return f
}

// parse reads a command line over a configuration.
func parse(base config, args []string) (options, error) {
	o := options{config: base}
	flags := o.flags()
	err := flags.Parse(args)
	o.words = flags.Args()
	return o, err
}

func readConfig(path string) (config, error) {
	c := defaults()
	data, err := os.ReadFile(path)
	if err == nil {
		err = strictyaml.Merge(data, &c)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// protocol is what the worker knows of a provider.
type protocol struct{ keyEnv, urlEnv, model string }

func protocols() map[model.Provider]protocol {
	return map[model.Provider]protocol{
		model.Anthropic: {"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "claude-sonnet-4-6"},
		model.OpenAI:    {"OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-5.4"},
	}
}

// provider returns the one that was named, or else the only one that the environment points to.
func (c config) provider() (model.Provider, error) {
	if c.Provider != "" {
		if _, known := protocols()[model.Provider(strings.ToLower(c.Provider))]; !known {
			return "", fmt.Errorf("provider %q is neither anthropic nor openai, which stands for any compatible server", c.Provider)
		}
		return model.Provider(strings.ToLower(c.Provider)), nil
	}
	var set []model.Provider
	for provider, p := range protocols() {
		if os.Getenv(p.keyEnv)+os.Getenv(p.urlEnv) != "" {
			set = append(set, provider)
		}
	}
	switch {
	case c.BaseURL != "" || c.KeyEnv != "":
		// A guess could send one provider's key to another's server.
		return "", errors.New("say which protocol the server speaks: --provider openai or --provider anthropic")
	case len(set) == 0:
		return "", errors.New("there is no key: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or give --provider and --base-url for a server that needs none")
	case len(set) == 1:
		return set[0], nil
	case c.Model == "" || strings.HasPrefix(c.Model, "claude"):
		return model.Anthropic, nil
	}
	return model.OpenAI, nil
}

func (c config) endpoint() (e model.Endpoint, err error) {
	if e.Provider, err = c.provider(); err != nil {
		return e, err
	}
	p := protocols()[e.Provider]
	keyEnv := cmp.Or(c.KeyEnv, p.keyEnv)
	e.Key, e.BaseURL, e.Model = strings.TrimSpace(os.Getenv(keyEnv)), cmp.Or(c.BaseURL, os.Getenv(p.urlEnv)), cmp.Or(c.Model, p.model)
	e.MaxTokens, e.Stall = c.MaxTokens, c.Stall
	switch address, err := url.Parse(e.BaseURL); {
	case e.BaseURL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return e, fmt.Errorf("the base URL %q is not an address such as http://127.0.0.1:11434/v1", e.BaseURL)
	case e.Key == "" && c.KeyEnv != "":
		// The name is not shown, since it may be a key that was given by mistake.
		return e, errors.New("there is no key: the variable that --key-env or key_env names is not set")
	case e.Key == "" && e.BaseURL == "":
		return e, fmt.Errorf("there is no key: set %s", keyEnv)
	case strings.ContainsFunc(e.Key, func(r rune) bool { return r < ' ' || r > '~' }):
		return e, fmt.Errorf("%s holds a character that no key has", keyEnv)
	case !slices.Contains([]string{"auto", "native", "text"}, c.ToolCalls):
		return e, fmt.Errorf("--tool-calls is auto, native or text, not %q", c.ToolCalls)
	}
	return e, nil
}

// limits returns the limits, and the price of a model, which is zero if it is not known.
func (o options) limits(name string) (limits worker.Limits, price model.Price, err error) {
	if min(o.MaxTurns, o.MaxTokens, o.Retries) < 0 || min(o.Stall, o.ToolTimeout) <= 0 {
		return limits, price, errors.New("--max-turns, --max-tokens and --retries cannot be negative, and --stall and --tool-timeout have to be more than 0")
	}
	dollars := func(flag, text string) float64 {
		amount, ok := model.ParseDollars(text)
		if text != "" && (!ok || amount == 0) {
			err = fmt.Errorf("--%s %q is not an amount of US dollars such as 5 or 0.50", flag, text)
		}
		return amount
	}
	limits = worker.Limits{Turns: o.MaxTurns, Retries: o.Retries, CostUSD: dollars("max-cost", o.MaxCost), BudgetUSD: dollars("budget", o.budget)}
	switch given := cmp.Or(o.price, o.Prices[name]); {
	case err != nil:
	case given != "":
		price, err = model.ParsePrice(given)
	case o.MaxCost+o.budget != "":
		err = fmt.Errorf("a limit on cost needs the price of %s: give --price IN,OUT in US dollars per million tokens, or add it to prices in .git/lodestar/%s", name, configFile)
	}
	return limits, price, err
}

func (c config) rules() (rules permit.Rules, err error) {
	for _, list := range []struct {
		verdict permit.Verdict
		texts   []string
	}{{permit.Allow, c.Allow}, {permit.Ask, c.Ask}, {permit.Deny, c.Deny}} {
		for _, text := range list.texts {
			rule, err := permit.Parse(list.verdict, text)
			if err != nil {
				return nil, err
			}
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// hideKeys takes the providers' keys out of this process's environment, so that nothing it starts inherits one, also
// not under another name. It returns a function that takes them out of text.
func (c config) hideKeys() (redact func(string) string) {
	// Anything shorter is a placeholder for a server that wants none, and may be an ordinary word.
	const shortestKey = 12
	var pairs []string
	for _, name := range []string{
		c.KeyEnv, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_ADMIN_KEY", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "LODESTAR_EMBEDDINGS_KEY",
	} {
		if key := strings.TrimSpace(os.Getenv(name)); len(key) >= shortestKey {
			pairs = append(pairs, key, "[key withheld]")
		}
		_ = os.Unsetenv(name) // fails only for the empty name
	}
	redact = strings.NewReplacer(pairs...).Replace
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); redact(value) != value {
			_ = os.Unsetenv(name)
		}
	}
	return redact
}

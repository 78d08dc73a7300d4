package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"time"

	"github.com/spf13/pflag"

	"lodestar/internal/apikey"
	"lodestar/internal/strictyaml"
	"lodestar/internal/textfile"
	"lodestar/internal/worker"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/permit"
	"lodestar/internal/worker/tool"
)

// configFile lies in the repository's directory for local files. It can name commands, allow tools and say where keys
// go, so it is nothing that a remote, a checkout or the file tools can write.
const configFile = apikey.WorkerFile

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
	f.StringVar(&o.Provider, "provider", o.Provider,
		"the `PROTOCOL`, anthropic or openai; by default the one whose key is set")
	f.StringVar(&o.Model, "model", o.Model, "the model's `NAME`")
	f.StringVar(&o.BaseURL, "base-url", o.BaseURL, "the server's `URL`, instead of the provider's own")
	f.StringVar(&o.KeyEnv, "key-env", o.KeyEnv, "the `VARIABLE` that holds the key, instead of the provider's usual one")
	f.StringVar(&o.ToolCalls, "tool-calls", o.ToolCalls,
		"the `WAY` to call tools: native, text, or auto for text if the server refuses tools")
	f.IntVar(&o.MaxTurns, "max-turns", o.MaxTurns, "stop once the conversation has `N` replies; 0 for no limit")
	f.StringVar(&o.MaxCost, "max-cost", o.MaxCost, "stop once the conversation has cost this many `USD`")
	f.StringVar(&o.budget, "budget", "", "stop once this process has spent this many `USD`")
	f.StringVar(&o.price, "price", "",
		"`IN,OUT`[,CACHE_READ[,CACHE_WRITE]] in USD per million tokens, which a limit on cost needs")
	f.IntVar(&o.MaxTokens, "max-tokens", o.MaxTokens, "cut a reply off at `N` tokens")
	f.IntVar(&o.Retries, "retries", o.Retries, "repeat a request up to `N` times after a rate limit or a passing failure")
	f.DurationVar(&o.Stall, "stall", o.Stall, "give a request up after this `TIME` without a byte")
	f.DurationVar(&o.ToolTimeout, "tool-timeout", o.ToolTimeout,
		"the `TIME` that a command or an MCP server's tool may take")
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

// Describe returns the program's flags with their defaults, and the type of its settings file.
func Describe() (*pflag.FlagSet, reflect.Type) {
	return (&options{config: defaults()}).flags(), reflect.TypeFor[config]()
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
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	warnOfEncoding(path, data)
	if err := strictyaml.Merge(data, &c); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// limits returns the limits, and the price of a model, which is zero if it is not known.
func (o options) limits(name string) (worker.Limits, model.Price, error) {
	if min(o.MaxTurns, o.MaxTokens, o.Retries) < 0 || min(o.Stall, o.ToolTimeout) <= 0 {
		return worker.Limits{}, model.Price{}, errors.New("--max-turns, --max-tokens and --retries cannot be negative, " +
			"and --stall and --tool-timeout have to be more than 0")
	}
	budget, err := parseDollarsFlag("budget", o.budget)
	if err != nil {
		return worker.Limits{}, model.Price{}, err
	}
	maxCost, err := parseDollarsFlag("max-cost", o.MaxCost)
	if err != nil {
		return worker.Limits{}, model.Price{}, err
	}
	price, err := o.priceOf(name)
	return worker.Limits{Turns: o.MaxTurns, Retries: o.Retries, CostUSD: maxCost, BudgetUSD: budget}, price, err
}

// parseDollarsFlag reads a flag's amount, which is 0 if the flag was not given.
func parseDollarsFlag(flag, text string) (float64, error) {
	amount, ok := model.ParseDollars(text)
	if text != "" && (!ok || amount == 0) {
		return 0, fmt.Errorf("--%s %q is not an amount of US dollars such as 5 or 0.50", flag, text)
	}
	return amount, nil
}

// priceOf returns a model's price. It may be unknown only if there is no limit on cost.
func (o options) priceOf(name string) (model.Price, error) {
	if given := cmp.Or(o.price, o.Prices[name]); given != "" {
		return model.ParsePrice(given)
	}
	if o.MaxCost != "" || o.budget != "" {
		return model.Price{}, fmt.Errorf("a limit on cost needs the price of %s: give --price IN,OUT "+
			"in US dollars per million tokens, or add it to prices in .git/lodestar/%s", name, configFile)
	}
	return model.Price{}, nil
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

func warnOfEncoding(name string, data []byte) {
	if warning := textfile.EncodingWarning(data); warning != "" {
		fmt.Fprintf(os.Stderr, "warning: %s: %s\n", name, warning)
	}
}

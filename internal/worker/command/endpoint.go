package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"lodestar/internal/apikey"
	"lodestar/internal/worker/model"
)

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
			return "", fmt.Errorf("provider %q is neither anthropic nor openai, "+
				"which stands for any compatible server", c.Provider)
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
		return "", errors.New("there is no key: set ANTHROPIC_API_KEY or OPENAI_API_KEY, " +
			"or give --provider and --base-url for a server that needs none")
	case len(set) == 1:
		return set[0], nil
	case c.Model == "" || strings.HasPrefix(c.Model, "claude"):
		return model.Anthropic, nil
	}
	return model.OpenAI, nil
}

func (c config) endpoint() (e model.Endpoint, err error) {
	e.Provider, err = c.provider()
	if err != nil {
		return e, err
	}
	p := protocols()[e.Provider]
	keyEnv := cmp.Or(c.KeyEnv, p.keyEnv)
	e.Key = strings.TrimSpace(os.Getenv(keyEnv))
	e.BaseURL = cmp.Or(c.BaseURL, os.Getenv(p.urlEnv))
	e.Model = cmp.Or(c.Model, p.model)
	e.MaxTokens = c.MaxTokens
	e.Stall = c.Stall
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

// hideKeys takes the providers' keys out of this process's environment, so that nothing it starts inherits one, also
// not under another name. It returns a function that takes them out of text.
func (c config) hideKeys(ctx context.Context) (redact func(string) string, err error) {
	variables := append(apikey.Variables(), c.KeyEnv)
	redact = apikey.Redactor(variables)
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); redact(value) != value {
			variables = append(variables, name)
		}
	}
	return redact, apikey.Withdraw(ctx, "", variables)
}

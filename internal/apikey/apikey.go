// Package apikey finds the keys of model providers in the environment, so that they can be kept away from models, and
// from programs that do not need them. Package secret keeps them out of what is stored.
package apikey

import (
	"cmp"
	"slices"
	"strings"
)

// Withheld stands in text where a key was.
const Withheld = "[key withheld]"

// Embeddings is the variable that holds the key of the embeddings endpoint.
const Embeddings = "LODESTAR_EMBEDDINGS_KEY"

// Variables returns the usual names of the variables that hold keys for agent programs and Lodestar's companions, and
// the name of any other that was withdrawn.
func Variables() []string {
	variables := []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_ADMIN_KEY", "ANTHROPIC_FOUNDRY_API_KEY",
		"CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
		"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "AZURE_OPENAI_API_KEY", "CODEX_API_KEY",
		"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
		"COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "CURSOR_API_KEY", "OPENCODE_API_KEY",
		"OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY",
		Embeddings,
	}
	for key := range withdrawn.Range {
		if name, ok := key.(string); ok && !slices.Contains(variables, name) {
			variables = append(variables, name)
		}
	}
	return variables
}

// Redactor returns a function that takes out of text the keys that these variables hold, withdrawn or not.
func Redactor(variables []string) func(string) string {
	// Anything shorter is a placeholder for a server that wants none, and may be an ordinary word.
	const shortest = 12
	var keys, pairs []string
	for _, name := range variables {
		if key := strings.TrimSpace(lookUp(name)); len(key) >= shortest {
			keys = append(keys, key)
		}
	}
	// The first that matches is replaced, and one key may start with another.
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, key := range keys {
		pairs = append(pairs, key, Withheld)
	}
	return strings.NewReplacer(pairs...).Replace
}

// Package embed asks an OpenAI-compatible endpoint for embeddings.
package embed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"lodestar/internal/apikey"
	"lodestar/internal/gitcmd"
)

// KeyVariable is the environment variable that holds the endpoint's key.
const KeyVariable = apikey.Embeddings

// Endpoint is where code may be sent. The zero value is none.
type Endpoint struct{ URL, Model string }

// Configured returns the endpoint in the configuration file of the clone at dir. It reads no other file, and no synced
// state, so that only a decision about this clone makes its code leave the machine.
func Configured(ctx context.Context, dir string) (e Endpoint, err error) {
	pairs, err := gitcmd.In(dir).Fields(ctx, "config", "--local", "--no-includes", "-z", "--get-regexp", `^lodestar\.embeddings\.`)
	if gitcmd.ExitCode(err) == 1 {
		return e, nil
	}
	for _, pair := range pairs {
		switch name, value, _ := strings.Cut(pair, "\n"); name {
		case "lodestar.embeddings.url":
			e.URL = strings.TrimSpace(value)
		case "lodestar.embeddings.model":
			e.Model = strings.TrimSpace(value)
		}
	}
	return e, err
}

// Vector is a direction, scaled so that its largest component is ±127. Each byte is signed.
type Vector []byte

// Cosine returns the cosine of the angle to a vector of the same length.
func (v Vector) Cosine(other Vector) float64 {
	var dot, own, others int
	for i, b := range other[:len(v)] {
		x, y := int(int8(v[i])), int(int8(b))
		dot += x * y
		own += x * x
		others += y * y
	}
	return float64(dot) / max(math.Sqrt(float64(own)*float64(others)), 1)
}

func quantise(values []float64) Vector {
	peak := math.SmallestNonzeroFloat64
	for _, value := range values {
		peak = max(peak, math.Abs(value))
	}
	v := make(Vector, len(values))
	for i, value := range values {
		v[i] = byte(int8(math.Round(value / peak * 127)))
	}
	return v
}

type request struct {
	Model  string   `json:"model"`
	Input  []string `json:"input"`
	Format string   `json:"encoding_format,omitempty"`
}

type response struct {
	Data []struct {
		Index     int       `json:"index"`
		Embedding []float64 `json:"embedding"`
	} `json:"data"`
}

// refusal is an answer with another status than 200.
type refusal struct {
	status int
	text   string
	// namesFormat is true if the answer speaks of the request's encoding_format.
	namesFormat bool
}

func (r *refusal) Error() string { return r.text }

// blamesInput reports whether less input might be accepted. Some local servers call too much input a fault of their
// own.
func (r *refusal) blamesInput() bool {
	switch r.status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	case http.StatusInternalServerError:
		says := func(words string) bool { return strings.Contains(r.text, words) }
		return slices.ContainsFunc([]string{"too large", "too long", "context length"}, says)
	}
	return false
}

// Embed returns a vector for each text, all of one length. Endpoints do not publish how many texts they take, or how
// long, so what is refused is halved: first the list, and then the text.
func (e Endpoint) Embed(ctx context.Context, texts []string) ([]Vector, error) {
	const shortest = 16
	vectors, err := e.ask(ctx, texts)
	if refused, ok := errors.AsType[*refusal](err); !ok || !refused.blamesInput() {
		return vectors, err
	}
	if len(texts) == 1 {
		if text := strings.TrimSpace(texts[0]); len(text) >= shortest {
			return e.Embed(ctx, []string{strings.ToValidUTF8(text[:len(text)/2], "")})
		}
		return nil, err
	}
	for half := range slices.Chunk(texts, (len(texts)+1)/2) {
		some, err := e.Embed(ctx, half)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, some...)
		if len(some[0]) != len(vectors[0]) {
			return nil, ErrLengths
		}
	}
	return vectors, nil
}

// ErrLengths means that the endpoint's answers do not come from one model.
var ErrLengths = errors.New("the endpoint's embeddings differ in length")

func (e Endpoint) ask(ctx context.Context, texts []string) ([]Vector, error) {
	address, err := url.Parse(e.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil, errors.New("lodestar.embeddings.url is not an address such as http://localhost:11434/v1")
	} else if e.Model == "" {
		return nil, errors.New("no model is named: set one with git config lodestar.embeddings.model NAME")
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/embeddings") + "/embeddings"
	// Floats are the default. Some endpoints refuse to be told so, and a few insist on it.
	data, err := post(ctx, address, request{Model: e.Model, Input: texts})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.namesFormat {
		data, err = post(ctx, address, request{Model: e.Model, Input: texts, Format: "float"})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address.Host, err)
	}
	var answer response
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, fmt.Errorf("%s did not answer with embeddings: %w", address.Host, err)
	}
	vectors := make([]Vector, len(texts))
	for _, item := range answer.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = quantise(item.Embedding)
		}
	}
	for _, v := range vectors {
		if len(v) == 0 || len(v) != len(vectors[0]) {
			return nil, fmt.Errorf("%s did not answer with %d embeddings of one length", address.Host, len(texts))
		}
	}
	return vectors, nil
}

// post tries again after a rate limit or a fault of the server.
func post(ctx context.Context, address *url.URL, question request) ([]byte, error) {
	const tries, longestAnswer, longestWait = 3, 256 << 20, 30 * time.Second
	// A redirect would send the code to an address that nobody set.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: 2 * time.Minute, CheckRedirect: noRedirect}
	key := strings.TrimSpace(os.Getenv(KeyVariable))
	body, _ := json.Marshal(question) // strings always encode
	for try := 1; ; try++ {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header.Set("Content-Type", "application/json")
		if key != "" {
			req.Header.Set("Authorization", "Bearer "+key)
		}
		res, err := client.Do(req)
		if err != nil {
			return nil, cmp.Or(errors.Unwrap(err), err) // without the address, which may hold a secret
		}
		data, err := io.ReadAll(io.LimitReader(res.Body, longestAnswer))
		_ = res.Body.Close()
		if err != nil || res.StatusCode == http.StatusOK {
			return data, err
		}
		said := strings.Join(strings.Fields(string(data)), " ")
		if key != "" {
			said = strings.ReplaceAll(said, key, "[key]")
		} else if res.StatusCode == http.StatusUnauthorized {
			said = KeyVariable + " is not set; " + said
		}
		refused := &refusal{
			status:      res.StatusCode,
			text:        fmt.Sprintf("%s: %.200s", res.Status, said),
			namesFormat: strings.Contains(said, "encoding_format"),
		}
		wait := time.Duration(try) * 250 * time.Millisecond
		if seconds, err := strconv.Atoi(res.Header.Get("Retry-After")); err == nil {
			wait = time.Duration(seconds) * time.Second
		}
		serverFault := res.StatusCode >= http.StatusInternalServerError && !refused.blamesInput()
		temporary := res.StatusCode == http.StatusTooManyRequests || serverFault
		if try < tries && wait <= longestWait && temporary {
			select {
			case <-time.After(wait):
				continue
			case <-ctx.Done():
			}
		}
		return nil, refused
	}
}

package search

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	codeHeading = "Relevant code"
	cutMark     = "\n[…]\n"
)

// layerFormat is a layer's place, its heading, and its weight when a budget cannot hold every layer.
type layerFormat struct {
	place   int
	heading string
	weight  int
}

func formatOf(name LayerName) layerFormat {
	switch name {
	case Rules:
		return layerFormat{0, "Project rules", 3}
	case Project:
		return layerFormat{1, "Project context", 1}
	case Task:
		return layerFormat{2, "The task", 4}
	case Stage:
		return layerFormat{3, "The present stage", 3}
	}
	return layerFormat{4, "Errors of the last attempt", 3}
}

func headingCost(heading string) int { return Tokens("### " + heading + "\n\n\n\n") }

func (l Layer) cost() int { return headingCost(formatOf(l.Name).heading) + Tokens(l.Text) }

// Pack fits layers and chunks, given best first, into a budget. The code is sure of half of it. The layers share the
// rest by weight, and what one does not need goes to the others, and then to the code.
func Pack(budget int, layers []Layer, chunks []Chunk) Result {
	r := Result{Budget: budget, Layers: []Layer{}, Chunks: []Chunk{}}
	var code int
	if len(chunks) > 0 {
		code = headingCost(codeHeading)
	}
	for _, chunk := range chunks {
		code += Tokens(chunk.String())
	}
	r.packLayers(budget-min(code, budget/2), layers)
	r.packChunks(chunks)
	return r
}

func (r *Result) packLayers(room int, layers []Layer) {
	layers = slices.DeleteFunc(slices.Clone(layers), func(l Layer) bool { return strings.TrimSpace(l.Text) == "" })
	var weights int
	for i, layer := range layers {
		layers[i].Text = strings.TrimSpace(layer.Text)
		weights += formatOf(layer.Name).weight
	}
	slices.SortStableFunc(layers, func(a, b Layer) int {
		return cmp.Compare(a.cost()*formatOf(b.Name).weight, b.cost()*formatOf(a.Name).weight)
	})
	for _, layer := range layers {
		weight := formatOf(layer.Name).weight
		share := (room - r.Tokens) / weights * weight
		weights -= weight
		if weights == 0 {
			share = room - r.Tokens
		}
		layer.Cut = layer.cost() > share
		if layer.Cut {
			layer.Text = shorten(layer.Text, share-headingCost(formatOf(layer.Name).heading), layer.Name == Errors)
		}
		if layer.Text != "" {
			layer.Tokens = layer.cost()
			r.Layers = append(r.Layers, layer)
			r.Tokens += layer.Tokens
		}
	}
	slices.SortStableFunc(r.Layers, func(a, b Layer) int { return formatOf(a.Name).place - formatOf(b.Name).place })
}

// Shorten returns a text that fits the tokens as it is, and otherwise its start with a mark.
func Shorten(text string, tokens int) string {
	if Tokens(text) <= tokens {
		return text
	}
	return shorten(text, tokens, false)
}

// shorten keeps the start of a text, or with keepEnd both ends, since a failed command gives its cause last.
func shorten(text string, tokens int, keepEnd bool) string {
	tokens -= Tokens(cutMark)
	if tokens <= 0 {
		return ""
	}
	var end string
	if keepEnd {
		at := sort.Search(len(text), func(i int) bool { return Tokens(text[boundary(text, i):]) <= tokens/2 })
		end = text[boundary(text, at):]
	}
	return strings.TrimSpace(head(text, tokens-Tokens(end)) + cutMark + end)
}

// head returns the longest start of a text that fits, in whole lines unless that would lose most of it.
func head(text string, tokens int) string {
	over := sort.Search(len(text)+1, func(i int) bool { return Tokens(text[:boundary(text, i)]) > tokens })
	kept := text[:boundary(text, max(over-1, 0))]
	if line := strings.LastIndexByte(kept, '\n'); len(kept) < len(text) && line > len(kept)/2 {
		return kept[:line]
	}
	return kept
}

// boundary returns the start of the character that holds byte i.
func boundary(text string, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// packChunks passes over a chunk that does not fit, except that it cuts the best one rather than lose it.
func (r *Result) packChunks(chunks []Chunk) {
	heading := headingCost(codeHeading)
	for _, chunk := range chunks {
		room := r.Budget - r.Tokens - heading
		if over := Tokens(chunk.String()) - room; over > 0 && len(r.Chunks) == 0 {
			chunk.Text = head(chunk.Text, Tokens(chunk.Text)-over-1)
			chunk.Cut = true
			chunk.EndLine = chunk.StartLine + strings.Count(chunk.Text, "\n")
		}
		chunk.Tokens = Tokens(chunk.String())
		if chunk.Tokens <= room && chunk.Text != "" {
			r.Chunks = append(r.Chunks, chunk)
			r.Tokens += heading + chunk.Tokens
			heading = 0 // only the first chunk pays for it
		}
	}
}

package format

import (
	"sync"

	"lodestar/internal/textfile"
)

type source struct {
	text     string
	markdown func() *markdown
}

func open(data []byte) (*source, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	return &source{text: text, markdown: sync.OnceValue(func() *markdown { return parseMarkdown(text) })}, nil
}

func (s *source) detect() (Name, error) { return Tugplan, nil }

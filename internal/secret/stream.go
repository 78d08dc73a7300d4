package secret

import (
	"bytes"
	"io"
	"slices"
)

const (
	// longestHeld is how much of one line a Stream holds back.
	longestHeld = 256 << 10
	// overlap is how much of a longer line is looked at again with what follows. No credential is longer.
	overlap = 32 << 10
)

// Stream masks text that arrives in pieces, wherever they are divided. The zero value is ready for use.
type Stream struct {
	finder finder
	// held is the line that has not ended yet.
	held []byte
}

// Next takes a piece, and returns the masked text up to its last line end.
func (s *Stream) Next(piece []byte) string {
	ended := bytes.LastIndexAny(piece, "\r\n") + 1
	var masked string
	if ended > 0 {
		masked = s.mask(string(s.held) + string(piece[:ended]))
		s.held = s.held[:0]
	}
	s.held = append(s.held, piece[ended:]...)
	if len(s.held) > longestHeld {
		masked += s.release()
	}
	return masked
}

// Rest returns the masked text that Next has held back. It changes nothing.
func (s *Stream) Rest() string {
	copied := *s
	return copied.mask(string(s.held))
}

func (s *Stream) mask(text string) string { return withhold(text, s.finder.find(text)) }

// release masks the start of a very long line, up to a place that divides no credential from what gives it away.
func (s *Stream) release() string {
	const longestLead = 256 // as in "Authorization: Bearer "
	line := string(s.held)
	ahead := s.finder
	cut := len(line) - overlap
	found := ahead.find(line)
	for _, near := range slices.Backward(found) {
		if near.start-longestLead < cut && cut < near.end {
			cut = near.start - longestLead
		}
	}
	if cut < overlap { // it is credentials all the way
		s.held = s.held[:0]
		return s.mask(line)
	}
	s.held = append(s.held[:0], line[cut:]...)
	return s.mask(line[:cut])
}

// NewReader returns a reader of the masked text of another. A line can be read once it has ended.
func NewReader(source io.Reader) io.Reader { return &reader{source: source} }

type reader struct {
	source io.Reader
	stream Stream
	// ready is masked and not yet read, and err is how the source ended.
	ready string
	err   error
}

func (r *reader) Read(p []byte) (int, error) {
	for r.ready == "" && len(p) > 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.source.Read(p)
		r.ready = r.stream.Next(p[:n])
		if r.err != nil {
			r.ready += r.stream.Rest()
		}
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

package ops

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"lodestar/internal/textfile"
	"lodestar/plan"
)

// Path resolves a file name that the caller gave.
func (env Env) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(env.Dir, name)
}

// ReadInput reads a file that the caller named, or standard input for "-", up to a limit.
func (env Env) ReadInput(name string, limit int64) ([]byte, error) {
	tooLarge := Refuse(TooLarge, "%s is larger than the limit of %d MB", name, limit>>20)
	in := env.Stdin
	if name != "-" {
		file, err := os.Open(env.Path(name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, Refuse(NotFound, "no file %q", name)
		} else if err != nil {
			return nil, Refuse(InvalidInput, "%v", err)
		}
		defer func() { _ = file.Close() }()
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, tooLarge
		}
		in = file
	} else if in == nil {
		return nil, Refuse(InvalidInput, "there is no standard input to read here: name a file")
	}
	data, err := io.ReadAll(io.LimitReader(in, limit+1))
	if err != nil {
		return nil, Refuse(InvalidInput, "%v", err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, nil
}

// Duration reads a length of time from a request; empty gives 0.
func Duration(name, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, Refuse(InvalidInput, "%s %q is not a length of time such as 30s, 15m or 2h", name, text)
	}
	return d, nil
}

// OneOf reads a choice from a request, in any letter case; empty gives the zero value.
func OneOf[T ~string](name, text string, choices ...T) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
		if strings.EqualFold(names[i], text) || strings.EqualFold(names[i], strings.ReplaceAll(text, "-", "_")) {
			return choice, nil
		}
	}
	if text == "" {
		return "", nil
	}
	return "", Refuse(InvalidInput, "%s %q is not one of %s", name, text, strings.Join(names, ", "))
}

// MaxTextBytes is the limit on a message, a handoff and any other text.
const MaxTextBytes = 1 << 20

// checkText refuses text in a request that could not come back byte for byte.
func checkText(v reflect.Value, name string) error {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > MaxTextBytes && name != "content" {
			return Refuse(TooLarge, "%s is larger than the limit of %d bytes", name, MaxTextBytes)
		}
		if !utf8.ValidString(v.String()) && name != "file" {
			return Refuse(InvalidInput, "%s is not valid UTF-8", name)
		}
	case reflect.Pointer:
		return checkText(v.Elem(), name)
	case reflect.Slice:
		for _, item := range v.Seq2() {
			if err := checkText(item, name); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if err := checkText(value, FieldName(field)); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckID refuses an id that cannot be stored.
func CheckID(id string) error {
	err := plan.CheckID(id)
	if err != nil && !errors.Is(err, plan.ErrTooLarge) {
		return Refuse(InvalidInput, "%v", err)
	}
	return err
}

// ReadText is ReadInput for a file that will be decoded as text. It warns if the encoding has to be assumed.
func (c *Call) ReadText(name string) ([]byte, error) {
	data, err := c.Env.ReadInput(name, MaxTextBytes)
	if err != nil {
		return nil, err
	}
	if warning := textfile.EncodingWarning(data); warning != "" {
		c.Warn("%s: %s", name, warning)
	}
	return data, nil
}

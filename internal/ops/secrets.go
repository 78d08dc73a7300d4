package ops

import (
	"reflect"

	"lodestar/internal/secret"
)

// screenText deals with credentials in the free text of a request that writes. What a supervisor or its worker writes
// is output that nobody has read, and is masked. What anyone else writes is theirs, and gets a warning.
func (c *Call) screenText(request reflect.Value) {
	if request.Kind() != reflect.Struct {
		return
	}
	for field, value := range request.Fields() {
		switch {
		case field.Tag.Get("cli") == "text":
			c.screenField(FieldName(field), value)
		case field.Anonymous:
			c.screenText(value)
		}
	}
}

// screenField screens a string, a pointer to one, or a list. The caller's own copy stays as it is.
func (c *Call) screenField(name string, field reflect.Value) {
	switch text := field.Interface().(type) {
	case string:
		field.SetString(c.screened(name, text))
	case *string:
		if text != nil {
			field.Set(reflect.ValueOf(new(c.screened(name, *text))))
		}
	case []string:
		items := text[:0:0]
		for _, item := range text {
			items = append(items, c.screened(name, item))
		}
		field.Set(reflect.ValueOf(items))
	}
}

func (c *Call) screened(name, text string) string {
	found := secret.Find(text)
	if found == "" {
		return text
	}
	_ = c.Identify() // the operation reports it, if it needs to know who acts
	if c.Supervised() {
		c.Warn("%s holds what looks like %s, which is masked", name, found)
		return secret.Mask(text)
	}
	c.Warn("%s holds what looks like %s, and is not masked; state is synced with its history, "+
		"so revoke it if it is real", name, found)
	return text
}

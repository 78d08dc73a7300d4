package ops

import (
	"reflect"
	"strings"
)

// FieldName returns the JSON name of a request's field.
func FieldName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// FieldRequired reports whether a request must give the field.
func FieldRequired(field reflect.StructField) bool {
	return !strings.Contains(field.Tag.Get("json"), ",omit")
}

package record

// Marshal returns any value as YAML in the style of a record.
func Marshal(v any) ([]byte, error) { return Emit(build(v, nil)) }

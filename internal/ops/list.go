package ops

// list returns an empty list for nil, which JSON would show as null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// unique returns the values without repeats or blanks, in their order.
func unique(values []string) []string {
	var kept []string
	seen := map[string]bool{"": true}
	for _, value := range values {
		if !seen[value] {
			seen[value], kept = true, append(kept, value)
		}
	}
	return kept
}

// upTo returns the first n items, or all if there are fewer.
func upTo[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// Package lists has the few operations on slices that package slices lacks.
package lists

// OrEmpty returns an empty list for nil, which JSON would show as null.
func OrEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// Unique returns the values without repeats or blanks, in their order.
func Unique(values []string) []string {
	var kept []string
	seen := map[string]bool{"": true}
	for _, value := range values {
		if !seen[value] {
			seen[value], kept = true, append(kept, value)
		}
	}
	return kept
}

// UpTo returns the first n items, or all if there are fewer.
func UpTo[T any](items []T, n int) []T { return items[:min(len(items), n)] }

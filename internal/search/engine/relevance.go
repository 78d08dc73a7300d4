package engine

import (
	"slices"

	"lodestar/internal/hosts"
	"lodestar/internal/search"
)

// leftOutFiles returns the files that match a task's words without being its code: the plan's own file, and what setup
// wrote. The hosts' settings are partly the project's own, so they count as weak matches instead. A task whose locks
// name one of these files is about it.
func leftOutFiles(req search.Request) map[string]bool {
	written, settings := hosts.WrittenFiles()
	if req.OnlyStrong {
		written = append(written, settings...)
	}
	paths := map[string]bool{}
	for _, path := range append(written, req.PlanFile) {
		paths[path] = !slices.Contains(req.Query.Paths, path)
	}
	return paths
}

// withoutWeak returns the rankings without the files that score far below the best, or that match too little of the
// task. A file that the task names or locks may match little, as long as it keeps up with the best.
func withoutWeak(rankings []Ranking) []Ranking {
	const partOfBest = 0.25
	strong := slices.Clone(rankings)
	for i, ranking := range rankings {
		strong[i].Hits = slices.DeleteFunc(slices.Clone(ranking.Hits), func(h Hit) bool {
			return h.score < ranking.Hits[0].score*partOfBest || h.score < ranking.floor && !h.named
		})
	}
	return strong
}

package format_test

import (
	"fmt"
	"log"

	"lodestar/plan/format"
)

func ExampleRead() {
	doc, err := format.Read([]byte(`## Search

#### Step 1: Build the index {#index}

#### Step 2: Serve results {#serve}

**Depends on:** #index, #cache
`), format.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, task := range doc.Tasks {
		fmt.Println(task.ID, task.Title, task.DependsOn)
	}
	fmt.Println(doc.Diagnostics[0])
	// Output:
	// index Build the index []
	// serve Serve results [index cache]
	// line 7: serve depends on "cache", which is not a step
}

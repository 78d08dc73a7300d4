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

func ExampleWriteSpec() {
	doc, err := format.Read([]byte(`{"id": "bd-1", "title": "Fix the login", "status": "open", "priority": 1}`),
		format.Options{})
	if err != nil {
		log.Fatal(err)
	}
	spec, err := format.WriteSpec("shop", "main", doc.Tasks)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("# from %s\n%s", doc.Format, spec)
	// Output:
	// # from beads
	// project:
	//   name: "shop"
	//   default_branch: "main"
	// tasks:
	//   "bd-1":
	//     title: "Fix the login"
	//     priority: 1
	//     status: ready
}

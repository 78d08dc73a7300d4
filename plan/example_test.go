package plan_test

import (
	"fmt"
	"log"
	"time"

	"lodestar/plan"
)

func ExampleTask_Finish() {
	noon := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	task := plan.Task{
		ID:        "login",
		Progress:  plan.Progress{Status: plan.Ready},
		Checklist: plan.Checklist{{Kind: plan.KindTest, State: plan.Open, Text: "A wrong password is refused"}},
	}
	fmt.Println(task.Finish(plan.Stamp{By: "ada", At: noon}, ""))

	if _, err := task.Checklist[0].Set(plan.Completed, "", noon); err != nil {
		log.Fatal(err)
	}
	if err := task.Finish(plan.Stamp{By: "ada", At: noon}, ""); err != nil {
		log.Fatal(err)
	}
	fmt.Println(task.Progress.Status, "by", task.Progress.Done.By)
	// Output:
	// login has 1 unfinished checklist items
	// done by ada
}

func ExampleGraph() {
	ready := plan.Progress{Status: plan.Ready}
	schema := &plan.Task{ID: "schema", Progress: ready}
	api := &plan.Task{ID: "api", DependsOn: []string{"schema"}, Progress: ready}

	graph := plan.Graph{Nodes: plan.NodeMap{}}
	for _, task := range []*plan.Task{schema, api} {
		if _, err := graph.Put(task); err != nil {
			log.Fatal(err)
		}
	}
	node := graph.Nodes.Get("api")
	fmt.Println("api is", node.Status(), "by", graph.BlockedBy(node))

	schema.Progress.Status = plan.Verified
	unblocked, err := graph.Put(schema)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("unblocked", unblocked[0].ID)

	schema.DependsOn = []string{"api"}
	_, err = graph.Put(schema)
	fmt.Println(err)
	// Output:
	// api is blocked by [schema]
	// unblocked api
	// dependency cycle: schema -> api -> schema
}

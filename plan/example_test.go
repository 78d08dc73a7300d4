package plan_test

import (
	"fmt"
	"log"

	"lodestar/plan"
)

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
	fmt.Println("unblocked", graph.Progressed(schema)[0].ID)

	schema.DependsOn = []string{"api"}
	_, err := graph.Put(schema)
	fmt.Println(err)
	// Output:
	// api is blocked by [schema]
	// unblocked api
	// dependency cycle: schema -> api -> schema
}

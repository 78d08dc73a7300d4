package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// toolClient calls tools over a server's standard streams, one at a time.
type toolClient struct {
	requests io.Writer
	answers  *bufio.Reader
	id       int
}

// request returns the time from sending a request to having decoded its answer.
func (c *toolClient) request(method, params string) time.Duration {
	c.id++
	start := time.Now()
	must(fmt.Fprintf(c.requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.id, method, params))
	line := must(c.answers.ReadBytes('\n'))
	var answer struct{ Result *struct{ IsError bool } }
	check(json.Unmarshal(line, &answer))
	if answer.Result == nil || answer.Result.IsError {
		check(fmt.Errorf("%s %s: %.2000s", method, params, line))
	}
	return time.Since(start)
}

// toolRound returns the calls that do what round's commands do, in the same order.
func toolRound(r *planRepo) []string {
	r.used++
	task := fmt.Sprintf(`,"task":"step-%d"`, r.used)
	call := func(name, arguments string) string {
		return fmt.Sprintf(`{"name":%q,"arguments":{"agent":"ada"%s}}`, name, arguments)
	}
	return []string{
		call("task_next", ""), call("status", ""), call("task_show", task), call("task_claim", task),
		call("task_tick", task+`,"all":true`), call("task_done", task+`,"verify":true`),
	}
}

func benchMCP(b *bench) {
	r := b.newPlanRepo("mcp", b.baseTasks())
	server := command(r.dir, b.program, "mcp", "serve")
	requests := must(server.StdinPipe())
	client := &toolClient{requests: requests, answers: bufio.NewReader(must(server.StdoutPipe()))}
	check(server.Start())
	defer func() {
		check(requests.Close())
		check(server.Wait())
	}()
	client.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	must(fmt.Fprintln(requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))

	settle()
	var commands []everyday
	byCommand, byTool := map[int]samples{}, map[int]samples{}
	warmUp := b.size(10, 2)
	for round := range warmUp + b.size(51, 11) {
		if round == warmUp {
			clear(byCommand)
			clear(byTool)
		}
		commands = b.round(r)
		for i, call := range toolRound(r) {
			byCommand[i] = append(byCommand[i], timed(commands[i].cmd))
			byTool[i] = append(byTool[i], client.request("tools/call", call))
		}
	}
	table(fmt.Sprintf("MCP tool calls in a plan of %s tasks", thousands(b.baseTasks())),
		"Command", "As a command", "As a tool", "Ratio (aim under 1×)")
	for i, c := range commands {
		asCommand, asTool := byCommand[i].median(), byTool[i].median()
		row(code(c.name), millis(asCommand), millis(asTool), ratio(asTool, asCommand, 1))
	}
}

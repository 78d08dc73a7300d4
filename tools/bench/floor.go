package main

import (
	"os"
	"time"
)

// floor times the update of one row by the sqlite3 program: the least that a process can do to store a change
// durably. Sampled between the commands that it is compared with, it meets the same load as they do.
type floor struct {
	dir string
	samples
}

func (b *bench) newFloor() *floor {
	f := &floor{dir: must(os.MkdirTemp(b.work, "floor-"))}
	output(command(f.dir, "sqlite3", "db", `pragma journal_mode = wal;
		create table tasks (id integer primary key, n integer);
		with recursive ids(id) as (select 1 union all select id + 1 from ids where id < 10000)
		insert into tasks select id, 0 from ids`))
	return f
}

func (f *floor) update() time.Duration {
	return timed(command(f.dir, "sqlite3", "db", "update tasks set n = n + 1 where id = 5000"))
}

func (f *floor) sample(times int) {
	for range times {
		f.add(f.update())
	}
}

#!/bin/sh
# Usage: write-state.sh DIR. Builds this checkout, and writes a state that has every field of every kind of record to
# DIR/state.bundle, and what reading it gives to DIR/reads.txt.
set -eu
mkdir -p "$1"
out=$(cd "$1" && pwd)
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
# Failpoints leave a merge and a refresh half done.
CGO_ENABLED=0 go build -C "$(dirname "$0")/../.." -trimpath -ldflags '-X lodestar/internal/failpoint.linked=on' -o "$scratch/bin/" ./cmd/lodestar
cat >"$scratch/bin/gh" <<'END'
#!/bin/sh
case $2 in
list) echo '[]' ;;
create) echo https://forge.example/pull/1 ;;
view) echo '{"state":"OPEN","statusCheckRollup":[{"conclusion":"SUCCESS"}]}' ;;
esac
END
chmod +x "$scratch/bin/gh"
PATH=$scratch/bin:$PATH
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE LODESTAR_AGENT LODESTAR_LEASE LODESTAR_BACKEND
export GIT_CONFIG_GLOBAL="$scratch/gitconfig" GIT_CONFIG_NOSYSTEM=1
git config --global user.name Test
git config --global user.email test@example.com

l() { lodestar "$@" >"$scratch/output" 2>&1 || { echo "lodestar $*" && cat "$scratch/output" && exit 1; } >&2; }
killed() { point=$1 && shift && { LODESTAR_FAILPOINT=$point=kill lodestar "$@" >/dev/null 2>&1 || test $? = 137; }; }
field() { name=$1 && shift && lodestar --json "$@" | sed -n "s/.*\"$name\":\"\([^\"]*\)\".*/\1/p"; }
item() { lodestar --json task show auth/step-2 | sed -n "s/.*\"id\":\"\([^\"]*\)\"[^{]*$1.*/\1/p"; }

git init -q --bare -b main "$scratch/remote.git"
git init -q -b main "$scratch/writer"
cd "$scratch/writer"
git remote add origin ../remote.git
cat >auth.md <<'END'
# Sessions

## Execution Steps

### Step 1: Log in {#step-1}

**Commit:** `feat: log in`

**References:** RFC 6265

**Artifacts:** `login.txt`

**Tasks:**
- [ ] Write the form
- [ ] Grüße, 日本語 and "quotes": kept

**Rollback:** Delete `login.txt`.

### Step 2: Log out {#step-2}

**Depends on:** #step-1

**Tasks:**
- [ ] Clear the cookie
- [ ] Tell the server

**Tests:**
- [ ] The session is gone

### Step 3: Release notes {#step-3}

### Step 4: Remember me {#step-4}

### Step 5: Passkeys {#step-5}

### Step 6: Audit {#step-6}

**Depends on:** #step-2
END
git add auth.md
git commit -q -m "Write the plan"
git push -q origin main

# Settings. A lease lasts a hundred years.
cat >../settings.yaml <<'END'
lease: {ttl: 876000h, skew: 1m}
flow: {attempts: 5}
worker: {allow: [docker compose]}
target: main
worktree: {setup: "true", teardown: "true", reuse: true}
judge: {agent: echo PASS}
context: {budget: 6000, brief: 0}
language_servers:
  - {name: go, run: gopls, files: ['*.go']}
checks:
  - {name: present, run: test -f auth.md}
checks_for:
  auth:
    - {name: style, run: exit 1, severity: advisory, at: [done]}
    - {name: release, sign_off: true, at: [merge]}
  idea:
    - {name: red, run: exit 1, must_fail: true, severity: blocking, timeout: 1m}
    - {name: licence, require: Copyright, files: ['*.go'], severity: informational}
    - {name: markers, forbid: '^<<<<<<< ', severity: required, at: [verify]}
    - {name: manifest, schema: manifest.schema.json, file: manifest.json}
    - {name: evidence, schema: {type: object}, handoff: evidence}
    - {name: clear, opinion: Is it clear}
    - {name: types, diagnostics: errors}
  idea/first:
    - {name: locks, within_locks: true}
END
cat >../guarded.yaml <<'END'
name: guarded
for: task
stages:
  - {name: test, role: tester, prompt: Write a test., produces: tests, changes: true, schema: {type: object}}
  - {name: code, role: coder, prompt: Pass it., keeps: test, expects: test, tests: pass, checks: [{name: coded, run: test -f code.txt}]}
  - {name: accept, role: owner, person: true, prompt: Accept it., action: finish, schema: {type: object, required: [message]}}
END
cat >../notes.yaml <<'END'
name: notes
about: Write release notes
stages:
  - {name: write, role: author, prompt: Write the notes., schema: {type: object, required: [text]}}
  - {name: review, role: reviewer, prompt: Read the notes., reads: [write], next: {approve: end, revise: write}}
END
l init
l config import ../settings.yaml
l flow add ../notes.yaml
l flow add ../guarded.yaml

# A plan that a worker finished at a cost, and that was merged.
l plan create --id shipped --title Shipped
l task create --plan shipped --id greet --title Greet
l plan validate shipped
l run shipped --merge -- sh -c 'echo hello >greeting; echo "{\"usage\":{\"input_tokens\":12,\"output_tokens\":3,\"cost_usd\":0.02}}"'

l agent join --name ada --role coder --capability go --meta model=small
l agent join --name bob --role reviewer --parent ada
l agent join --name cy
l agent leave --agent cy

# A plan under way, with a task in each status.
l plan add auth.md --id auth
l plan validate auth
l plan start auth
worktree=$(field worktree task claim step-1 --worktree --agent ada)
echo form >"$worktree/login.txt"
l task tick step-1 --all --agent ada
l check step-1 --override style --reason "The file is generated"
l -C "$worktree" task done step-1 --commit --verify --agent ada
l check --plan auth --sign-off release

l task claim step-2 --agent bob
l task release step-2 --force --agent ada
l task claim step-2 --worktree --agent ada
l task tick step-2 "$(item "Clear the cookie")" --agent ada
l task tick step-2 "$(item "Tell the server")" --state deferred --reason "No server yet" --agent ada
l task save step-2 --summary "The cookie is cleared" --next-action "Test it" --agent ada
l handoff put step-2 --kind evidence --body "First try" --agent ada
l handoff put step-2 --kind evidence --body "Second try" --verdict approve --agent ada
l handoff put --plan auth --kind strategy --body "Small steps" --agent bob

l task claim step-3 --worktree --agent bob
l flow start step-3 --name notes --agent bob
lodestar flow submit step-3 --body '{}' --agent bob >/dev/null 2>&1 || test $? = 5
l flow submit step-3 --body '{"text": "Sessions are here"}' --agent bob
l task update step-4 --hold "Undecided" --agent ada
l task cancel step-5 --reason "Later" --agent ada

# Messages, read and unread.
l msg send --to agent:ada --text "Read this" --agent bob
l msg ack "$(field cursor msg inbox --agent ada)" --agent ada
l msg send --to agent:ada --reply-to "$(field message_id msg send --to agent:bob --text "Anything else" --agent ada)" --text "Still unread" --agent bob
l msg send --to task:auth/step-2 --text "Mind the cookie's path" --agent bob
l msg ack "$(field cursor msg thread auth/step-2 --agent ada)" --agent ada

# A draft with a flow on the plan, an abandoned plan, and the backlog.
l plan create --id idea --title "An idea"
l flow start --plan idea --name plan --agent ada
l plan create --id dropped --title Dropped
l plan abandon dropped
l task create --id chores --title Chores --description "Two
lines" --priority 5 --label docs --lock 'docs/**' --accept "Nothing is left" --agent ada
l task create --id sweep --title Sweep --parent chores --agent ada
l task create --id dust --title Dust --agent ada
l task claim dust --agent ada
l task done dust --agent ada

# A plan from another format, with an id that is not valid here and a parent that its file leaves open.
cat >../tasks.json <<'END'
{"web": {"tasks": [
  {"id": 1, "title": "Pages", "status": "pending", "subtasks": [{"id": 1, "title": "Home", "status": "done"}]},
  {"id": "site map", "title": "Site map", "status": "pending"}
]}}
END
l plan add ../tasks.json --id web --tag web --sequential

# Work that was rejected, a branch that was taken over, and a flow that kept a file, saw drift and was held.
start() {
	l plan create --id "$1" --title "$1"
	l task create --plan "$1" --id work --title Work
	l plan validate "$1"
	l plan start "$1"
}
start redo
l task claim redo/work --agent bob
l task done redo/work --agent bob
l task reject redo/work --reason "Nothing changed" --agent ada
l task claim redo/work --worktree --ttl 1s --agent bob
sleep 2
worktree=$(field worktree task claim redo/work --worktree --agent ada)
l flow start redo/work --name guarded --agent ada
echo test >"$worktree/test.txt"
l flow submit redo/work --body '{"files": ["test.txt"]}' --agent ada
echo code >"$worktree/code.txt"
l flow submit redo/work --body Coded --agent ada
for _ in 1 2 3; do lodestar flow submit redo/work --body '{}' --agent ada >/dev/null 2>&1 || test $? = 5; done

# A task that took two attempts and waits for a review, and one that was sent back with a comment.
start reviewed
cat >../second-try.sh <<'END'
test "$LODESTAR_ATTEMPT" = 2 && echo made >made.txt
END
lodestar run reviewed --review -- sh "$scratch/second-try.sh" >/dev/null 2>&1 &
until lodestar --json status | grep -q '"kind":"review","plan":"reviewed"'; do sleep 1; done
kill $!
wait $! || true
printf '# Commented\n\n### Step 1: Work\n\n- [ ] Write it\n' >../commented.md
l plan add ../commented.md --id commented --start
worktree=$(field worktree task claim commented/step-1 --worktree --agent bob)
echo draft >"$worktree/draft.txt"
l task tick commented/step-1 --all --agent bob
l -C "$worktree" task done commented/step-1 --commit --agent bob
l task reject commented/step-1 --reason "Not yet" --comment "draft.txt:1:Say more"

# A task that merged its target and had a path let through, in a plan that was then refreshed.
start allowed
worktree=$(field worktree task claim allowed/work --worktree --agent bob)
git commit -q --allow-empty -m "Move ahead"
git -C "$worktree" merge -q main
printf '<<<<<<< HEAD\n=======\n>>>>>>> main\n' >"$worktree/conflict.txt"
l -C "$worktree" task done allowed/work --commit --verify --allow conflict.txt --agent bob
l plan refresh allowed

# A plan that was reopened, one that is read by another unit and waits for it, and a backlog task with a branch.
start again
l plan abandon again
l plan reopen again
printf '# Later\n\n## Phase 1: All\n\n- [ ] One\n- [ ] Two\n' >../later.md
l plan add ../later.md --id later --unit phase
l plan validate later --after again
l task create --plan again --id aside --title Aside
l task move again/aside --plan backlog
l task create --id typo --title Typo
l task claim backlog/typo --worktree --agent bob

# A plan that was merged on the remote.
git push -q origin main
start pushed
worktree=$(field worktree task claim pushed/work --worktree --agent bob)
echo pushed >"$worktree/pushed.txt"
l -C "$worktree" task done pushed/work --commit --verify --agent bob
l merge pushed --push

# A plan with a pull request, one in the middle of a refresh, and one in the middle of its merge.
for plan in proposed behind halfway; do
	start $plan
	worktree=$(field worktree task claim $plan/work --worktree --agent bob)
	echo $plan >"$worktree/$plan.txt"
	l -C "$worktree" task done $plan/work --commit --verify --agent bob
done
l merge proposed --pr
git commit -q --allow-empty -m "Move on"
killed merge.moved plan refresh behind
killed move.recorded merge halfway

# Two clones change one field, so that a commit joins two histories.
l sync
git clone -q ../remote.git ../other
l -C ../other sync
l -C ../other task update sweep --title "Sweep the floor"
l -C ../other sync
l task update sweep --title "Sweep the stairs" --agent ada
l sync

# Two clones solve one task, and the loser wins after all. Both claim another with a branch.
start rivals
l task create --plan rivals --id branched --title Branched
l sync
l -C ../other sync
git -C ../other fetch -q ../writer main
for hash in $(lodestar -C ../other --json trust | grep -o '"hash":"[^"]*' | cut -d'"' -f4); do
	l -C ../other trust --hash "$hash"
done
for clone in writer other; do
	worktree=$(field worktree -C ../$clone plan start rivals)
	l -C ../$clone task claim rivals/branched --worktree --agent ada
	l -C ../$clone task claim rivals/work --agent bob
	echo $clone >"$worktree/$clone.txt"
	l -C "$worktree" task done rivals/work --commit --agent bob
done
l -C ../other sync
l sync
l -C ../other task verify rivals/work --agent ada
l -C ../other sync
l sync

# Last, since they change what the steps above do.
l config set unblock_on done
l config set sync.branches true
l config set sync.mode local
l config set merge.via push

git for-each-ref --format='%(refname)' | git bundle create -q "$out/state.bundle" --stdin

# The reads are made in a repository that has nothing but the bundle, as the test's are.
git init -q -b main "$scratch/repo"
cd "$scratch/repo"
git fetch -q --update-head-ok "$out/state.bundle" 'refs/*:refs/*'
git reset -q --hard
while read -r line; do
	l --json $line
	echo "$line"
	sed "s|$scratch|DIR|g" "$scratch/output"
done >"$out/reads.txt" <<'END'
config get
flow list notes
agent list --all
plan list
plan show auth
plan show shipped
plan show idea
plan show web
plan show proposed
plan show behind
plan show halfway
task list --limit 0
task next
task graph --plan auth
task show auth/step-1
task show auth/step-2
task show auth/step-4
task show shipped/greet
task show backlog/chores
task show backlog/dust
task show redo/work
task show commented/step-1
msg inbox --all --agent ada
msg inbox --agent ada
msg thread auth/step-2
msg thread auth/step-2 --unread --agent ada
handoff list auth/step-2
handoff get auth/step-2 --kind evidence --revision 1
handoff get --plan auth --kind strategy
flow status auth/step-3
flow status --plan idea
flow trace auth/step-3
flow trace redo/work
flow list guarded
log auth --limit 0
log backlog --limit 0
export snapshot
END

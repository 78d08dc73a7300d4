#!/bin/sh
# Takes greeter.md from a file to one commit on main in a scratch repository. Needs lodestar on PATH.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE LODESTAR_AGENT LODESTAR_LEASE
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat

say() { printf '\n== %s\n' "$*"; }
run() { printf '$ %s\n' "$*" && "$@"; }

git init -q -b main "$scratch/project"
cd "$scratch/project"
git config user.name Demo
git config user.email demo@example.com
cp "$here/greeter.md" .
git add greeter.md
git commit -q -m "Write the plan"
before=$(git rev-parse main)

say "From a file to a validated plan"
run lodestar init
run lodestar plan add greeter.md
run lodestar plan validate greeter

say "Three workers share the steps; one is killed halfway, and the next goes on from its edits"
run lodestar run greeter --jobs 3 -- sh "$here/worker.sh"
run lodestar plan show greeter

say "Main has not moved"
run git log --oneline main
test "$(git rev-parse main)" = "$before"
test -z "$(git status --porcelain)"

say "The merge"
run lodestar merge greeter
run git log --stat -1 main
test "$(git rev-parse main^)" = "$before"
run sh greet.sh fr world
test "$(cat lang/fr)" = Bonjour

say "The plan's story, read with plain git"
run git log --oneline refs/lodestar/plans/greeter
run git fsck --strict --no-dangling

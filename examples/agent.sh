#!/bin/sh
# A stand-in for a coding agent: it claims the steps of greeter.md until none is left. Usage: agent.sh NAME
set -eu
export LODESTAR_AGENT="$1"
lodestar agent join --name "$1" >/dev/null 2>&1

field() { printf '%s\n' "$claim" | sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }

work() {
	mkdir -p lang
	case $1 in
	step-1) echo 'echo "$(cat "lang/$1"), $2"' >greet.sh && sh -n greet.sh ;;
	step-2) echo Hello >lang/en ;;
	step-3) echo Bonjour >lang/fr ;;
	step-4) echo こんにちは >lang/ja ;;
	step-5) for code in en fr ja; do echo "- $code: $(sh greet.sh $code world)"; done >GREETER.md ;;
	esac
}

while claim=$(lodestar task claim --next --plan greeter --worktree --wait 1m --json); do
	task=greeter/$(field task_id) lease=$(field lease_id) dir=$(field worktree)
	echo "$1 claimed $task"
	(cd "$dir" && work "$(field task_id)")
	lodestar task tick "$task" --all --lease "$lease" >/dev/null 2>&1
	report=$(lodestar -C "$dir" task done "$task" --commit --verify --lease "$lease" 2>&1) || { echo "$report" >&2; exit 1; }
	echo "$1: $(echo "$report" | head -n 1)"
done
case $claim in *'"remaining":0'*) ;; *) echo "$claim" >&2; exit 1 ;; esac

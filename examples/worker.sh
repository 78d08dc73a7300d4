#!/bin/sh
# A stand-in for a coding agent, as `lodestar run` starts one: in the task's worktree, with the brief on standard input.
set -eu
brief=$(cat)
mkdir -p lang
case ${LODESTAR_TASK#*/} in
step-1) echo 'echo "$(cat "lang/$1"), $2"' >greet.sh && sh -n greet.sh ;;
step-2) echo Hello >lang/en ;;
step-3)
	if [ "$LODESTAR_ATTEMPT" = 1 ]; then
		printf Bon >lang/fr
		echo "wrote half of the greeting, and will now be killed"
		kill -s KILL $$
	fi
	echo "$brief" | grep 'The last worker stopped'
	echo jour >>lang/fr
	;;
step-4) echo こんにちは >lang/ja ;;
step-5) for code in en fr ja; do echo "- $code: $(sh greet.sh $code world)"; done >GREETER.md ;;
esac
lodestar task tick "$LODESTAR_TASK" --all 2>/dev/null

#!/bin/sh
# Stands in for an agent program: does a stage's work, and gives its answer as Claude Code and Codex do.
cat >/dev/null
case $LODESTAR_STAGE in
clarify) answer='{\"verdict\":\"pass\",\"questions\":[],\"assumptions\":[]}' ;;
author) answer='# A login page\n**Purpose:** Logging in.\n### Step 1: Write it {#page}' ;;
architect) answer='{\"approach\":\"Write it\",\"files\":[\"work\"]}' ;;
code) echo "$LODESTAR_TASK" >>work && answer='{\"summary\":\"Wrote it\"}' ;;
commit) answer='{\"message\":\"Write it\"}' ;;
'') echo "$LODESTAR_TASK" >>work && answer=Done ;;
*) answer='{\"verdict\":\"approve\",\"summary\":\"Good\"}' ;;
esac
case $0 in
*codex) printf '{"type":"item.completed","item":{"id":"i1","type":"agent_message","text":"%s"}}\n' "$answer" ;;
*claude | *.sh) printf '{"type":"result","subtype":"success","is_error":false,"result":"%s"}\n' "$answer" ;;
esac

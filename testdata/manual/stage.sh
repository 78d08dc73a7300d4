# Where the manual's examples run: a repository named project, with the file auth.md and a remote, in a home of its own.
HOME=$(pwd -P)
export HOME GIT_CONFIG_GLOBAL="$HOME/.gitconfig" GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat PATH="$HOME/bin:$PATH"
unset XDG_CONFIG_HOME XDG_DATA_HOME CODEX_HOME
# No example reaches a real provider.
unset ANTHROPIC_API_KEY OPENAI_API_KEY
export ANTHROPIC_BASE_URL="$MODELS" OPENAI_BASE_URL="$MODELS/v1"
mkdir bin
git config --global user.name Test
git config --global user.email test@example.com
git init -q --bare -b main remote.git
git init -q -b main project
cd project
git remote add origin ../remote.git
printf '%s\n' '# Sessions' '### Step 1: Log in {#step-1}' '### Step 2: Log out {#step-2}' '**Depends on:** #step-1' >auth.md
git add auth.md
git commit -q -m "Write the plan"
git push -q origin main

# validated and started take the plan auth that far. joined also has ada act.
validated() { lodestar init && lodestar plan add auth.md && lodestar plan validate auth; }
started() { validated && lodestar plan start auth; }
joined() { started && lodestar agent join --name ada; }

# tested gives the project a test.sh, here and on the remote.
tested() {
	printf '%s\n' '#!/bin/sh' 'test -f auth.md' >test.sh && chmod +x test.sh
	git add test.sh && git commit -q -m "Add the tests" && git push -q origin main
}

# finish TASK takes a task from ready to verified.
finish() {
	lodestar task claim "$1" --worktree
	(cd "$(lodestar worktree path "$1")" && echo work >"$1.txt" && lodestar task done "$1" --commit --verify)
}

# field NAME ARGS prints a string from a command's JSON.
field() { name=$1 && shift && lodestar --json "$@" | sed -n "s/.*\"$name\":\"\([^\"]*\)\".*/\1/p"; }

# serve TEXT COMMAND runs a server until it has printed TEXT.
serve() {
	text=$1 && shift && : >"$HOME/served"
	"$@" >"$HOME/served" 2>&1 &
	until grep -qF "$text" "$HOME/served"; do
		kill -0 $! || { cat "$HOME/served" && return 1; }
		sleep 0.05
	done
	kill $! && wait $! || :
}

# Other tests run make's targets. Here they have to exist.
make() { MAKEFLAGS='' command make -C "$PROJECT" -n "$@"; }

# hosts puts stand-ins for the agent programs on PATH. again then makes the plan anew, in a new repository.
hosts() { for host in claude codex gemini opencode copilot; do ln -s "$PROJECT/testdata/manual/host.sh" "$HOME/bin/$host"; done; }
again() {
	cd "$(mktemp -d "$HOME/again.XXXXXX")" && git clone -q "$HOME/remote.git" project && cd project && git remote remove origin
	printf '%s\n' '# Sessions' '### Step 1: Log in {#step-1}' >auth.md && git commit -qam "Shorten the plan" && validated
}

#!/usr/bin/env bash
# Builds Lodestar for Windows and runs under Wine the tests that need no git. It needs wine, and GNU ld for amd64.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v wine >/dev/null; then
	echo "wine is not installed: on Debian, install the packages wine and wine64" >&2
	exit 1
fi

scratch=$(mktemp -d)
# Without the overrides, Wine would offer to download Mono and Gecko, and add entries to the desktop's menus.
export WINEPREFIX=$scratch/prefix WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' WINEDEBUG=-all LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY
trap 'wineserver --kill || true; wineserver --wait; rm -rf "$scratch"' EXIT

# Wine's services would inherit the output of the first test and keep it open, so they are started beforehand and stay.
start_wine() {
	mkdir "$WINEPREFIX"
	wineserver --persistent
	wine wineboot --init
}
start_wine >"$scratch/wine.log" 2>&1 </dev/null &
starting=$!

# Wine 8 lacks the call with which os.RemoveAll deletes a file. This makes Go use the one it has for older Windows.
echo 'package windows; func init() { TestDeleteatFallback = true }' >"$scratch/delete.go"
printf '{"Replace": {"%s": "%s"}}' "$(go env GOROOT)/src/internal/syscall/windows/wine.go" "$scratch/delete.go" \
	>"$scratch/overlay.json"

# Not optimising saves much of the time.
for_windows() {
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 \
		go "$1" -trimpath -overlay "$scratch/overlay.json" -gcflags='all=-dwarf=false -N -l' "${@:2}"
}

for_windows build -o "$scratch/" ./cmd/lodestar
export LODESTAR_EXE=Z:$scratch/lodestar.exe
for_windows vet ./cmd/lodestar ./gitstore/... ./internal/gitcmd ./internal/process ./worktree ./merge ./test/windows

if ! wait $starting; then
	cat "$scratch/wine.log" >&2
	exit 1
fi

# Wine 8 also lacks the library from which Go takes random numbers. This one forwards to an older function.
library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -e "$library" ]; then
	printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$scratch/random.def"
	ld -m i386pep --shared --entry 0 -o "$library" "$scratch/random.def"
fi

# Only root can give a repository to another user.
if [ "$(id -u)" = 0 ]; then
	git init -q "$WINEPREFIX/drive_c/foreign"
	chown -R 65534 "$WINEPREFIX/drive_c/foreign"
	export LODESTAR_FOREIGN_REPO=C:/foreign
fi

for_windows test -exec wine -vet=off -count=1 -short ./test/windows ./lease ./plan/...
for_windows test -exec wine -vet=off -count=1 ./worktree -run '^TestWindows'

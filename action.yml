name: Install Lodestar
description: Download a release of Lodestar, verify its checksum, and put its programs on PATH.

inputs:
  version:
    description: The release to install, such as 1.2.3. The default is the tag after the @ in `uses`.
  repository:
    description: The OWNER/NAME on this server that has the release. The default is the action's own repository.
  token:
    description: A token that may read that repository. The job's own token cannot read another private repository.
    default: ${{ github.token }}
  directory:
    description: A directory that already holds the archive and checksums.txt. Nothing is downloaded then.

runs:
  using: composite
  steps:
    - name: Install Lodestar
      shell: bash
      # In a composite action, the runner fills in action_ref and action_repository only under `env`.
      env:
        VERSION: ${{ inputs.version || github.action_ref }}
        REPOSITORY: ${{ inputs.repository || github.action_repository || github.repository }}
        TOKEN: ${{ inputs.token }}
        DIRECTORY: ${{ inputs.directory }}
      run: |
        # The message stays on one line, since the runner takes a line that starts with :: as a command.
        fail() {
          printf '::error::%s\n' "${1//[$'\r\n'%]/ }"
          exit 1
        }

        version=${VERSION#v}
        [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$ ]] ||
          fail "'$VERSION' is not a version of Lodestar. Set the input 'version' to one, such as 1.2.3."
        case $RUNNER_OS in
          Linux) system=linux format=tar.gz ;;
          macOS) system=darwin format=tar.gz ;;
          Windows) system=windows format=zip ;;
          *) fail "Lodestar has no archive for the system $RUNNER_OS." ;;
        esac
        case $RUNNER_ARCH in
          X64) processor=amd64 ;;
          ARM64) processor=arm64 ;;
          *) fail "Lodestar has no archive for the processor $RUNNER_ARCH." ;;
        esac
        name=lodestar_${version}_${system}_$processor
        archive=$name.$format

        # Git's bash on Windows has cygpath, which converts between its paths and the runner's.
        if command -v cygpath >/dev/null; then
          RUNNER_TEMP=$(cygpath -u "$RUNNER_TEMP")
        fi
        home=$(mktemp -d "$RUNNER_TEMP/lodestar.XXXXXX")

        if [ -n "$DIRECTORY" ]; then
          origin="The directory '$DIRECTORY'"
          for file in "$archive" checksums.txt; do
            [ ! -f "$DIRECTORY/$file" ] || cp -- "$DIRECTORY/$file" "$home/$file"
          done
        else
          origin="The release v$version of $REPOSITORY"
          [[ $REPOSITORY =~ ^[0-9A-Za-z_.-]+/[0-9A-Za-z_.-]+$ ]] ||
            fail "The input 'repository' must be OWNER/NAME, not '$REPOSITORY'."
          command -v gh >/dev/null ||
            fail "The runner has no gh to download Lodestar with. Install gh, or set the input 'directory'."
          # gh reads one variable for GitHub's own servers, and the other for an Enterprise Server.
          GH_TOKEN=$TOKEN GH_ENTERPRISE_TOKEN=$TOKEN gh release download "v$version" \
            --repo "${GITHUB_SERVER_URL#*://}/$REPOSITORY" --pattern "$archive" --pattern checksums.txt --dir "$home" ||
            fail "$origin could not be downloaded. Check that it exists, and that the input 'token' may read it."
        fi
        cd "$home"
        for file in "$archive" checksums.txt; do
          [ -f "$file" ] || fail "$origin has no $file."
        done

        listed=$(awk -v file="$archive" '$2 == file { print $1 }' checksums.txt)
        [ -n "$listed" ] || fail "checksums.txt does not list $archive."
        if command -v sha256sum >/dev/null; then
          actual=$(sha256sum <"$archive")
        else
          actual=$(shasum -a 256 <"$archive")
        fi
        actual=${actual%% *}
        [ "$actual" = "$listed" ] || fail "$archive has the SHA-256 checksum $actual, but checksums.txt lists $listed."

        case $format in
          zip) unzip -q "$archive" ;;
          *) tar -xzf "$archive" ;;
        esac || fail "$archive could not be unpacked."
        programs=$home/$name
        "$programs/lodestar" --version || fail "The lodestar in $archive does not run here."
        if command -v cygpath >/dev/null; then
          programs=$(cygpath -w "$programs")
        fi
        printf '%s\n' "$programs" >>"$GITHUB_PATH"

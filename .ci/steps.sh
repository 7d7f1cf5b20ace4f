# Steps of .ci/run, in the foreground and in the background.

logs=$(mktemp -d)
declare -A running=() unstoppable=()

step() {
  echo "== ${SECONDS}s: $*"
  "$@"
}

# start NAME COMMAND... runs it in the background, in a process group that can be stopped as a whole.
start() {
  set -m
  "${@:2}" </dev/null >"$logs/$1" 2>&1 &
  running[$1]=$!
  set +m
}

# The same, for what must not be cut short when another step fails.
start_to_the_end() {
  unstoppable[$1]=1
  start "$@"
}

# finish NAME waits for it, shows its output, and fails if it failed.
finish() {
  local status=0
  echo "== ${SECONDS}s: waiting for $1"
  wait "${running[$1]}" || status=$?
  unset "running[$1]"
  cat "$logs/$1"
  return "$status"
}

clean_up() {
  for name in "${!running[@]}"; do
    [ -n "${unstoppable[$name]:-}" ] || kill -- "-${running[$name]}" 2>/dev/null || true
  done
  wait
  rm -rf "$logs"
}
trap clean_up EXIT

# Sourced by the scripts that install headrace: a scratch folder, and a user other than root in it.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 777 "$scratch"
cd "$scratch"
cp "$checkout/experiments/kernels/top_mean.cpp" .
if [ -n "${PIP_CONSTRAINT:-}" ]; then
  cp "$PIP_CONSTRAINT" constraints.txt
  PIP_CONSTRAINT=$scratch/constraints.txt
fi

as_user=(env "HOME=$scratch/home" "XDG_CACHE_HOME=$scratch/home/.cache" "PATH=${PATH#"$checkout"/.venv/bin:}")
[ "$(id -u)" != 0 ] || as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups "${as_user[@]}")

# first_steps ENVIRONMENT runs the quickstart and a kernel of the user's own.
first_steps() {
  local run
  run=$("${as_user[@]}" mktemp -d -p .)
  "${as_user[@]}" "$1/bin/headrace" sweep quickstart repeats=1 duration=0.1s --out "$run"
  test -s "$run"/plots/*throughput*.pdf
  "${as_user[@]}" "$1/bin/headrace" run workload=top_mean.cpp pattern=pane_farm keys=10 \
    duration=0.1s --json | grep '"verified": true'
  ls "$1"/lib/python*/site-packages/headrace/{py.typed,_core.pyi}
}

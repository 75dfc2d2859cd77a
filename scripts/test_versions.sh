#!/usr/bin/env bash
# Runs the tests that need no browser, and the JupyterLab scenario, in an environment that is thrown away.
#
#   scripts/test_versions.sh newest python3.15    the newest release of every dependency
#   scripts/test_versions.sh lowest python3.11    the lower bounds in pyproject.toml
#
# Further arguments go to pytest.
set -euo pipefail

case "${2:+$1}" in
  newest) resolution=highest ;;
  lowest) resolution=lowest-direct ;;
  *) echo "usage: $0 newest|lowest PYTHON [PYTEST_ARGUMENT...]" >&2; exit 2 ;;
esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$2" -m venv --without-pip "$scratch/venv"
python=$scratch/venv/bin/python
shift 2

cd "$(dirname "$0")/.."
uv=$(command -v .venv/bin/uv || command -v uv) || { echo "$0 needs uv: pip install uv" >&2; exit 2; }

"$uv" pip install -q -p "$python" --resolution "$resolution" -r pyproject.toml --all-extras
# The test tools have no lower bounds, so they come second, and may not move what is under test.
"$uv" pip freeze -q -p "$python" > "$scratch/pins.txt"
"$uv" pip install -q -p "$python" -c "$scratch/pins.txt" --group dev .
"$python" --version
"$uv" pip tree -p "$python" --package cellside --depth 1

# Two runs, so that a failure in the first doesn't hide the second.
status=0
"$python" -m pytest -q --ignore tests/browser "$@" || status=$?
"$python" -m pytest -q "tests/browser/test_hosts.py::test_the_scenario[jupyterlab]" || status=$?
exit "$status"

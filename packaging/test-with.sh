#!/usr/bin/env bash
# Runs the tests in a fresh environment. Further arguments go to pytest.
#   floors: the oldest Python, and each dependency at the lowest version that pyproject.toml allows
#   newest: the newest Python for which every dependency has a wheel, and the newest packages
set -euo pipefail
cd "$(dirname "$0")/.."
case ${1:-} in
    floors) version=3.11 resolution=lowest-direct ;;
    newest) version=3.14 resolution=highest ;;
    *) echo "Usage: $0 floors|newest [PYTEST ARGUMENTS]" >&2 && exit 2 ;;
esac
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/tools"
"$work/tools/bin/pip" install --quiet uv
uv=$work/tools/bin/uv

# An installed Python if there is one, or else conda-forge's. Failing both, uv fetches its own.
if ! python=$("$uv" python find --system --no-project "$version" 2>/dev/null); then
    python=$version
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$work/python" --channel conda-forge "python=$version"
        python=$work/python/bin/python
    fi
fi
"$uv" venv --quiet --no-project --python "$python" "$work/env"

# The floors are the product's own, so the test tools are resolved apart from them.
export VIRTUAL_ENV=$work/env
"$uv" pip compile --quiet --only-binary :all: --resolution "$resolution" pyproject.toml -o "$work/versions.txt"
"$uv" pip install --constraint "$work/versions.txt" --editable ".[dev]"

NUMBA_CACHE_DIR=$work/kernels "$work/env/bin/pytest" -n 2 "$@"

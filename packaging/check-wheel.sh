#!/usr/bin/env bash
# Builds the wheel, installs it in a clean environment outside the checkout, and uses it there.
# With an argument, such as git+file:///path/to/checkout, installs that instead.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"${PYTHON:-python3}" -m venv env
if [ $# = 0 ]; then
    env/bin/pip wheel --quiet --no-deps --wheel-dir wheel "$root"
    set -- wheel/*.whl
fi
env/bin/pip install --quiet "$1"

export QT_QPA_PLATFORM=offscreen XDG_CONFIG_HOME=$work/settings
cp "$root/packaging/open_installed.py" .
env/bin/python open_installed.py
env/bin/tensorstudio restore "$root/resources/samples/cat.png" -o restored.png --missing 0.5
test -s restored.png
echo "The installed package works."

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

# The formats that rest on a program, a codec or a plugin of another package.
env/bin/python - <<'PYTHON'
import pillow_heif
from pydicom.data import get_testdata_file

import tensorstudio as ts

pillow_heif.from_bytes("RGB", (64, 64), bytes(3 * 64 * 64)).save("phone.heic")
ts.save("phone.webp", ts.load("phone.heic"))
ts.save("scan.nrrd", ts.load(get_testdata_file("CT_small.dcm")))
ts.save("clip.mp4", ts.sample("bunny"))
assert ts.load("phone.webp").shape == (64, 64, 3)
assert ts.load("scan.nrrd").shape == (128, 128, 1)
assert ts.load("clip.mp4").shape == ts.sample("bunny").shape
PYTHON
echo "The installed package works."

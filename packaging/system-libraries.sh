#!/bin/sh
# On Debian and Ubuntu, installs whichever of Qt's system libraries are missing, and any packages named
# as arguments. Elsewhere it does nothing.
set -eu
command -v dpkg-query >/dev/null && command -v apt-get >/dev/null || exit 0

installed() { dpkg-query -W -f '${Status}\n' "$1" 2>/dev/null | grep -q 'ok installed'; }

missing=
for package in libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libx11-xcb1 \
    libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 \
    libxcb-shape0 libxcb-xkb1 fonts-dejavu-core "$@"; do
    # Newer releases rename some libraries with "t64".
    installed "$package" || installed "${package}t64" || missing="$missing $package"
done
"${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing"
[ "$(id -u)" = 0 ] && sudo= || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing

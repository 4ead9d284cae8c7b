#!/bin/sh
# Adds Tensor Studio to this user's application menu, and to "Open with" for its file types.
# Usage: sh packaging/install-desktop-entry.sh PATH/TO/tensorstudio
set -eu
here=$(dirname "$0")
program=$(realpath -e "${1:?Give the path of the tensorstudio program}")
share=${XDG_DATA_HOME:-$HOME/.local/share}

install -Dm644 "$here/tensorstudio.png" "$share/icons/hicolor/256x256/apps/tensorstudio.png"
install -Dm644 "$here/tensorstudio-mime.xml" "$share/mime/packages/tensorstudio.xml"
mkdir -p "$share/applications"
{
    grep -v '^Exec=' "$here/tensorstudio.desktop"
    printf 'Exec="%s" %%f\n' "$program"
} >"$share/applications/tensorstudio.desktop"
update-mime-database "$share/mime"

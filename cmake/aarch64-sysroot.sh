#!/usr/bin/env bash
# aarch64-sysroot.sh FOLDER PACKAGE...
# Unpacks Debian's arm64 packages, with all that they need, into a folder. apt works on lists of its own there, so this
# needs no root and leaves the machine's packages alone.
set -euo pipefail
mkdir -p "$1"
root=$(realpath "$1")
shift
[[ $(cat "$root/packages" 2>/dev/null) != "$*" ]] || exit 0

echo "Unpacking arm64 libraries into $root"
apt=$root/apt
mkdir -p "$apt/lists/partial" "$apt/archives/partial"
touch "$apt/status"
settings=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State="$apt" -o Dir::State::status="$apt/status" -o Dir::Cache="$apt" -o Debug::NoLocking=true)
apt-get "${settings[@]}" update
apt-get "${settings[@]}" install --yes --download-only --no-install-recommends "$@"
printf '%s\0' "$apt"/archives/*.deb | xargs -0 -I {} dpkg-deb --extract {} "$root"
rm -r "$apt"

# No install script has run, to choose a BLAS. An absolute link would lead out of the folder.
libraries=$root/usr/lib/aarch64-linux-gnu
ln -sfr "$libraries"/{blas,lapack}/*.so.3 "$libraries"
find "$root/lib" "$root/usr/lib" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
done
echo "$*" >"$root/packages"

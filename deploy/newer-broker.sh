#!/bin/sh
# Unpacks Debian 13's nats-server as FOLDER/nats-server, and installs nothing: sh newer-broker.sh FOLDER
# It comes from the mirror that apt already uses. apt checks the signatures, with lists of its own.
set -eu
mkdir -p "${1:?name a folder for the program}"
folder=$(cd "$1" && pwd)
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | head -n 1)
if [ -z "$mirror" ]; then
    echo "apt knows no Debian mirror; run \`apt-get update\`, or put nats-server 2.10 or later in $folder" >&2
    exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache sources.list.d
touch status
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" > sources.list
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/sources.list.d" \
        -o Dir::State::Lists="$work/lists" -o Dir::State::Status="$work/status" -o Dir::Cache="$work/cache" \
        -o Acquire::Languages=none "$@"
}
[ "$(id -u)" != 0 ] || chown -R _apt . # root's apt downloads as that user
private_apt update --error-on=any
private_apt download nats-server
dpkg -x nats-server_*.deb package
cp package/usr/sbin/nats-server "$folder"
"$folder/nats-server" --version

#!/usr/bin/env bash
# Gets the images that the tests on Docker start from, and prints their names as JSON.
#
# They are the usual public ones. Where those cannot be pulled, stand-ins are built from Debian's
# packages, once, under names of their own. This is a script so that CI can run it while Rust compiles.
set -euo pipefail
cd "$(dirname "$0")"

public_python=python:3.12-slim
public_postgres=postgres:17
flagd_provider=openfeature-provider-flagd==0.6.1
shop=../../../testdata/shop
requirements=$shop/requirements.txt

# The names change with what the images are made from, so that a kept one is never stale.
version=$(cat ./* "$requirements" "$shop/Dockerfile" | git hash-object --stdin | cut -c 1-16)
debian=qarail-e2e/debian:$version
python=qarail-e2e/python:$version
postgres=qarail-e2e/postgres:$version
probe=qarail-e2e/probe:$version

context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT
cp ./* "$context"

has() {
    docker image inspect "$1" >/dev/null 2>&1
}

pull() {
    has "$1" || docker pull --quiet "$1" >/dev/null 2>&1
}

build() {
    local name=$1 base=$2
    docker build --quiet --tag "qarail-e2e/$name:$version" --file "$context/$name.Dockerfile" \
        --build-arg "BASE=$base" --build-arg "PROVIDER=$flagd_provider" "$context" >&2
}

import_debian() {
    mmdebstrap --quiet --variant=apt \
        --include=gosu,libfaketime,postgresql-15,python-is-python3,python3-pip \
        --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
        --dpkgopt='path-exclude=/usr/lib/postgresql/15/lib/bitcode/*' \
        bookworm - | docker import - "$debian" >&2
}

# The host's pip can reach a package index even where containers cannot.
download_wheels() {
    python3 -m venv "$context/.venv"
    "$context/.venv/bin/pip" download --quiet --disable-pip-version-check --only-binary=:all: \
        --python-version=3.11 --dest "$context/wheels" --requirement "$requirements" "$flagd_provider"
    rm -rf "$context/.venv"
}

# Removing a stack removes its image, and every layer that no other image uses. This image keeps
# the slow layers, so that no test builds them again or loses them while another test cleans up.
keep_shop_layers() {
    sed "s|$public_python|$python|" "$shop/Dockerfile" >"$context/shop.Dockerfile"
    cp "$requirements" "$context"
    rm -rf "$context/wheels"
    build shop "$python"
}

if ! docker info >/dev/null 2>&1; then
    echo "this needs a running Docker engine" >&2
    exit 1
fi

if has "$python" && has "$postgres"; then
    probe=$python
elif pull "$public_python" && pull "$public_postgres"; then
    has "$probe" || build probe "$public_python"
    python=$public_python
    postgres=$public_postgres
else
    echo "The public images cannot be pulled, so stand-ins are built with mmdebstrap." >&2
    import_debian
    build postgres "$debian"
    download_wheels
    build python "$debian"
    # The stand-in for Python has all that the probe needs.
    probe=$python
fi
has "qarail-e2e/shop:$version" || keep_shop_layers

printf '{"python": "%s", "postgres": "%s", "probe": "%s"}\n' "$python" "$postgres" "$probe"

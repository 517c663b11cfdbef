name: Release

on:
  push:
    tags: ["v*"]
  # Builds the wheels and archives, and releases nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    uses: ./.github/workflows/ci.yml

  dist:
    strategy:
      matrix:
        # On Linux the programs are linked for glibc 2.17, whichever the runner has.
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@1.95.0
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: target/dist/*
          if-no-files-found: error

  crates:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@1.95.0
      - run: cargo package --locked --workspace --exclude xtask --exclude qarail-testkit

  # A draft, for a person to read and publish. Nothing goes to PyPI or crates.io from here.
  release:
    if: github.event_name == 'push'
    needs: [tests, dist, crates]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      # This also fails if the tag is not the version that was built.
      - run: sha256sum --check "qarail-${GITHUB_REF_NAME#v}"-*.sha256
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes qarail-*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

name: CI

on:
  push:
    branches: [main]
  pull_request:
  # A release waits for all of this.
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          components: clippy, rustfmt
      - uses: mamba-org/setup-micromamba@v3
      - uses: Swatinem/rust-cache@v2
      - name: Cache the tools and test runners
        uses: actions/cache@v6
        with:
          path: ~/.cache/qarail-ci
          key: tools-ubuntu-24.04-${{ hashFiles('.ci/*', 'xtask/python/runners.txt') }}
      - run: .ci/run

  # Apart from the rest, since it needs the network and can fail with no change to the code.
  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check advisories

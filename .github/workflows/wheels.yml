name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lint
      - run: cargo test --locked --package cdep-core

  # One abi3 wheel a platform. Vector code is chosen at run time, so no target-cpu is set.
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: 2_28
      - name: Test on the oldest Python
        run: |
          python -m pip install --upgrade pip
          python -m pip install "$(echo dist/*.whl)[cluster,anndata]" --group test
          # The real data is not in the repository, so its tests skip here.
          CI='' python -m pytest
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Try the same wheel on a newer Python
        run: |
          python -m pip install dist/*.whl
          python .ci/try_wheel.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build from the sdist and try it
        run: |
          python -m pip install dist/*.tar.gz
          python .ci/try_wheel.py
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist

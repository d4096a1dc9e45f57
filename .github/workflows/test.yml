name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  # Everything. Debian, because the tests unpack its drivers.
  linux:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  # The same bytes from each platform's pinned compiler, and the tests that need no more than Python.
  portable:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, ubuntu-24.04-arm]
        python: ["3.13"]
        include:
          - {system: ubuntu-22.04, python: "3.11.0"} # the oldest that vkgen admits
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -e ".[dev]"
      - run: vkgen build --check
      - run: vkgen lint
      - run: python -m pytest -n auto "@tests/portable.txt"
      - name: Verify a share of the kernels on lavapipe
        if: runner.os != 'Windows' # the Runner needs a compiler that takes GCC's flags
        run: |
          vkgen build
          vkgen verify --device lavapipe op=add,exp,sum

name: Test and publish the book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CUELEARN_DATA: ${{ github.workspace }}/.corpora
  CUELEARN_NO_SKIPS: "1" # a test that lacks its corpus fails the run

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make lint book
      - uses: ./.github/actions/corpora
        with:
          python: .venv/bin/python
      - run: make test test-site pdf
        env:
          CHROMIUM: google-chrome
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  oldest:
    name: The lowest versions that pyproject.toml allows
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make .venv/installed
      - uses: ./.github/actions/corpora
        with:
          python: .venv/bin/python
      - run: make test-oldest

  macos:
    name: The README's commands on macOS
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make book
      - uses: ./.github/actions/corpora
        with:
          python: .venv/bin/python
      - run: make test

  windows:
    name: The README's commands on Windows
    runs-on: windows-latest
    timeout-minutes: 90
    defaults:
      run:
        shell: pwsh # which setup-miniconda prepares to activate the environment
    steps:
      - uses: actions/checkout@v4
      - uses: conda-incubator/setup-miniconda@v3
        with:
          miniforge-version: latest
          environment-file: environment.yml
          activate-environment: cuelearn
      - run: python -m booktools.build
      - uses: ./.github/actions/corpora
        with:
          python: python
      - run: python -m pytest -n auto
      - run: jupyter lab --version

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4

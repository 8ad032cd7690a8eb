name: Gather the corpora
description: Fills CUELEARN_DATA from the cache or by download, and fails if a corpus cannot be had.

inputs:
  python:
    description: A Python in which cuelearn_lite is installed.
    required: true

runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: .corpora
        key: corpora-${{ hashFiles('cuelearn_lite/data/corpora.py') }}
        restore-keys: corpora-
    - run: ${{ inputs.python }} -c "import cuelearn_lite as cl; cl.datasets.download_all('.corpora')"
      shell: pwsh # on every runner, and the shell in which conda is active on Windows

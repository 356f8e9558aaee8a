name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      wheel:
        description: Address of a Paddle wheel for Python 3.9 to 3.13, in place of the nightly one

permissions:
  contents: read

concurrency: nightly

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      releases: ${{ steps.plan.outputs.releases }}
      gated: ${{ steps.plan.outputs.gated }}
      seed: ${{ steps.plan.outputs.seed }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: { python-version: "3.11", cache: pip }
      - run: pip install .
      - id: plan
        run: python -m tools.nightly_plan reports/baseline.toml >> "$GITHUB_OUTPUT"

  # One release takes up to 3.1 GB, so each has a runner of its own.
  # The baseline's newest release, and each that came out after it, is held against the baseline.
  release:
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        release: ${{ fromJSON(needs.plan.outputs.releases) }}
    env:
      RELEASE: ${{ matrix.release }}
      SEED: ${{ needs.plan.outputs.seed }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: { python-version: "3.11", cache: pip }
      - run: pip install .
      - uses: actions/cache@v5
        with:
          path: ~/.cache/conformance/work
          key: work-${{ matrix.release }}-${{ github.run_id }}
          restore-keys: work-${{ matrix.release }}-
      - if: ${{ !contains(fromJSON(needs.plan.outputs.gated), matrix.release) }}
        run: conformance run --paddle "$RELEASE" --seed "$SEED" --out run
      - if: contains(fromJSON(needs.plan.outputs.gated), matrix.release)
        run: conformance run --paddle "$RELEASE" --seed "$SEED" --out run --baseline reports/baseline.toml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with: { name: "run-${{ matrix.release }}", path: run }

  # Set the repository variable PADDLE_NIGHTLY_INDEX to the package index that serves Paddle's nightly builds.
  candidate:
    needs: plan
    if: inputs.wheel || vars.PADDLE_NIGHTLY_INDEX
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      WHEEL: ${{ inputs.wheel }}
      INDEX: ${{ vars.PADDLE_NIGHTLY_INDEX }}
      SEED: ${{ needs.plan.outputs.seed }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: { python-version: "3.11", cache: pip }
      - run: pip install .
      - uses: actions/cache@v5
        with:
          path: ~/.cache/conformance/work
          key: work-nightly-${{ github.run_id }}
          restore-keys: work-nightly-
      - if: inputs.wheel
        run: wget --no-verbose --directory-prefix wheel -- "$WHEEL" # pip would take only a wheel for its own Python.
      - if: ${{ !inputs.wheel }}
        run: pip download --no-deps --only-binary ":all:" --dest wheel --pre --index-url "$INDEX" paddlepaddle
      - run: conformance run --paddle "nightly=$(ls wheel/*.whl)" --seed "$SEED" --out run --baseline reports/baseline.toml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with: { name: run-nightly, path: run }

  # A red job keeps the workflow red, and the report is published all the same.
  publish:
    needs: [plan, release, candidate]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    permissions: { contents: read, pages: write, id-token: write }
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: { python-version: "3.11", cache: pip }
      - run: pip install .
      - uses: actions/download-artifact@v8
        with: { pattern: "run-*", path: runs }
      - run: conformance merge runs/* --out site
      - if: ${{ !cancelled() && hashFiles('site/run.json') }}
        run: cat site/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && hashFiles('site/run.json') }}
        uses: actions/upload-pages-artifact@v5
        with: { path: site }
      - if: ${{ !cancelled() && hashFiles('site/run.json') }}
        id: pages
        uses: actions/deploy-pages@v5

# Copy to .github/workflows/. It assumes that requirements.txt installs the suite's needs and Skipper.
name: Known failures
on: pull_request

# Annotations and step summaries need no more than this, so it also works for a pull request from a fork.
permissions:
  contents: read

jobs:
  registry:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # The base, and the commits since it, must be here.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt
      - name: Show what the change does to each target
        run: skipper diff "$BASE" --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check what is new, and that no commit closes an issue that an entry still cites
        if: ${{ !cancelled() }}
        run: skipper lint --base "$BASE" --format github

  test:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: read
    strategy:
      fail-fast: false
      matrix:
        target: [cpu, compiled]
    env:
      SKIPPER_TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt
      # It needs Skipper's extra `github`. Leave it out if your project doesn't disable tests by opening issues.
      - name: Disable the tests that labelled issues name
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: skipper import github-issues "$GITHUB_REPOSITORY" --label skipped
      - name: Run the suite, with only a few tests of each xfail entry
        run: pytest --skipper-mode=sample
      - if: failure()
        run: skipper report --format markdown >> "$GITHUB_STEP_SUMMARY"

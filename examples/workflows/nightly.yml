# Copy to .github/workflows/. Each target gathers evidence, and one job turns it into a pull request.
name: Shrink the registry
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  evidence:
    runs-on: ubuntu-latest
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
      # Status 1 means findings, which are what this job is for.
      - run: skipper run --results results || [ $? = 1 ]
      - run: skipper run --results results --skipped --repeat 3 --timeout 120 || [ $? = 1 ]
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.target }}
          path: results

  update:
    needs: evidence
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
      RESULTS: results
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          path: ${{ env.RESULTS }}
      - run: skipper report "$RESULTS" --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
      - name: Open a pull request if anything was fixed
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git switch --create "skipper/update-$GITHUB_RUN_ID"
          skipper update "$RESULTS" --commit
          if [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ]; then
            git push --set-upstream origin HEAD
            gh pr create --fill
          fi

# Copy to .github/workflows/. Each target adds to its evidence, and one job keeps one pull request up to date with it.
# It assumes that requirements.txt installs the suite's needs and Skipper, and that the manifest declares the targets.
#
# Turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General. A pull request
# that the workflow's own token opens starts no other workflow. To have yours check it, store a token that may write
# contents and pull requests as the secret SKIPPER_TOKEN.
name: Shrink the registry
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would each save their own evidence, and one's would be lost.
concurrency:
  group: skipper-nightly-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  # At least policy.flaky_passes, and at least the nights that the rechecks take to go through every skip.
  KEPT_NIGHTS: 14

jobs:
  evidence:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        target: [cpu, compiled]
    env:
      SKIPPER_TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Fetch the earlier nights' results
        uses: actions/cache/restore@v4
        with:
          path: results
          key: skipper-results/${{ matrix.target }}/${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skipper-results/${{ matrix.target }}/
      - name: Drop the oldest results
        run: |
          mkdir -p results
          find results -type f -mtime "+$KEPT_NIGHTS" -delete
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt

      # Status 1 means findings, which are what this job is for. A step that runs out of time keeps its results.
      - name: Run the suite
        timeout-minutes: 180
        run: skipper run --results results || [ $? = 1 ]
      - name: Recheck the skips that have waited longest
        if: ${{ !cancelled() }}
        timeout-minutes: 120
        run: skipper run --results results --skipped --repeat 3 --timeout 120 --budget 90m || [ $? = 1 ]

      - name: Keep the results for the next night
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: results
          key: skipper-results/${{ matrix.target }}/${{ github.run_id }}-${{ github.run_attempt }}
      - name: Hand the results to the update
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.target }}
          path: results
          retention-days: 3
          overwrite: true

  update:
    needs: evidence
    # A target that sent nothing keeps its entries, so the others needn't wait for it.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write  # To push the branch.
      pull-requests: write  # To open, edit and close its pull request.
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # A result counts only if git can tell that HEAD descends from its commit.
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          path: results

      - name: Summarise the night
        run: |
          skipper report results --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
          skipper triage results --format markdown >> "$GITHUB_STEP_SUMMARY"

      # Add --add, --accept-changed or --prune to let it list new failures, follow changed ones or follow renames.
      - name: Commit the edits
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          skipper update results --commit

      # The branch is made anew each night, so it never conflicts and never holds an edit that later results undid.
      - name: Update the pull request
        env:
          GH_TOKEN: ${{ secrets.SKIPPER_TOKEN || github.token }}
        run: |
          branch="skipper/update-$GITHUB_REF_NAME"
          pushed=$(git rev-parse --verify --quiet "refs/remotes/origin/$branch" || true)
          number=$(gh pr list --head "$branch" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')

          if [ -n "$number" ] && git log --no-merges --format=%ae "$GITHUB_SHA..$pushed" |
            grep --invert-match --fixed-strings "$(git config user.email)" > /dev/null; then
            echo "::notice::Someone has added to pull request $number, so it stays as it is."
            exit
          fi
          if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
            [ -z "$number" ] || gh pr close "$number" --comment "The latest results call for no edit."
            exit
          fi
          # Pushing the same edit again would dismiss its reviews.
          if [ -n "$number" ] &&
            [ "$(git show "$pushed" | git patch-id | cut -c-40)" = "$(git show | git patch-id | cut -c-40)" ]; then
            exit
          fi

          gh auth setup-git
          git push --force-with-lease="refs/heads/$branch:$pushed" origin "HEAD:refs/heads/$branch"
          # The message mentions nobody and closes no issue. Indented, it holds no Markdown either.
          title=$(git log -1 --format=%s)
          body=$(git log -1 --format=%b | sed 's/^/    /')
          if [ -n "$number" ]; then
            gh pr edit "$number" --title "$title" --body "${body:0:60000}"
          else
            gh pr create --base "$GITHUB_REF_NAME" --head "$branch" --title "$title" --body "${body:0:60000}"
          fi

  # It needs Skipper's extra `github`, and fails while entries cite a closed issue.
  issues:
    needs: evidence
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      issues: write  # To close the fixed issues that `skipper issues --file` opened.
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          path: results
      # Add --branch origin/NAME for each release branch, to keep open the issues that it cites.
      - name: Compare the registry with its issues
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: skipper issues results --close --format markdown >> "$GITHUB_STEP_SUMMARY"

# Fails when a change makes the model more fragile, and shows why in the job's summary.
#
# 1. Copy this file to .github/workflows/robustness.yml and fill in `env`.
# 2. Set the repository variable ROBUSTSTANCE_URL to robuststance's git URL, with a tag or a
#    commit after an @ to pin it.
# 3. Save a run of the model that you trust, and commit the folder. It holds the test texts.
#        robuststance attack MODEL DATA --out robustness/baseline
name: Robustness

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  MODEL: models/classifier
  DATA: data/test.csv
  BASELINE: robustness/baseline
  MAX_FLIP_RATE: "10%"

jobs:
  robustness:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install robuststance
        env:
          ROBUSTSTANCE_URL: ${{ vars.ROBUSTSTANCE_URL }}
        run: pip install "git+${ROBUSTSTANCE_URL:?Set the repository variable ROBUSTSTANCE_URL}"
      - name: Attack the model
        run: >-
          robuststance attack "$MODEL" "$DATA"
          --baseline "$BASELINE" --max-flip-rate "$MAX_FLIP_RATE"
          --out results/run
          --html results/report.html --markdown results/summary.md --junit results/junit.xml
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the run and its reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: robustness
          path: results/

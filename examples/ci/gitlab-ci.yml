# Fails when a change makes the model more fragile, and lists each rule in the merge request.
#
# 1. Copy this job into .gitlab-ci.yml and fill in `variables`.
# 2. Set the CI/CD variable ROBUSTSTANCE_URL to robuststance's git URL, with a tag or a commit
#    after an @ to pin it.
# 3. Save a run of the model that you trust, and commit the folder. It holds the test texts.
#        robuststance attack MODEL DATA --out robustness/baseline
robustness:
  stage: test
  image: python:3.12
  timeout: 30 minutes
  variables:
    MODEL: models/classifier
    DATA: data/test.csv
    BASELINE: robustness/baseline
    MAX_FLIP_RATE: "10%"
  before_script:
    - pip install "git+${ROBUSTSTANCE_URL:?Set the CI/CD variable ROBUSTSTANCE_URL}"
  script:
    - >-
      robuststance attack "$MODEL" "$DATA"
      --baseline "$BASELINE" --max-flip-rate "$MAX_FLIP_RATE"
      --out results/run --html results/report.html --junit results/junit.xml
  artifacts:
    when: always
    expose_as: robustness report
    paths:
      - results/
    reports:
      junit: results/junit.xml

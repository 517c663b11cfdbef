# Gates a merge request on `qarail prove`. Set the variable QARAIL_WHEEL to the URL of qarail's wheel.
qarail-prove:
  # Any image will do that has git, Python 3 and your test runner.
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  # Install your project's test dependencies in `before_script`.
  script:
    # The target branch has the settings that are in force.
    - git fetch --quiet origin "+refs/heads/${CI_MERGE_REQUEST_TARGET_BRANCH_NAME}:refs/remotes/origin/${CI_MERGE_REQUEST_TARGET_BRANCH_NAME}"
    # Outside the checkout, so that no file of the change has a say in what gets installed.
    - tools=$(mktemp -d)
    - (cd "$tools" && python3 -m venv . && bin/pip install --quiet --no-index -- "${QARAIL_WHEEL:?}")
    - '"$tools/bin/qarail" prove --ci --summary qarail-prove.xml'
  artifacts:
    when: always
    reports:
      junit: qarail-prove.xml

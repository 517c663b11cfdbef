name: qarail prove
description: Passes a pull request only if it turns a failing test green and breaks nothing.
branding:
  icon: check-circle
  color: green

inputs:
  wheel:
    description: >-
      The URL or absolute path of qarail's wheel. Without it qarail is compiled from this action's
      sources, which needs rustup and takes minutes.
    default: ""

runs:
  using: composite
  steps:
    # Outside the checkout, so that no file of the change has a say in what gets installed.
    - name: Install qarail
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: |
        cd "$RUNNER_TEMP"
        if [ -n "$WHEEL" ]; then
          python3 -m venv qarail
          qarail/bin/pip install --quiet --no-index -- "$WHEEL"
        else
          rustup run --install 1.95.0 \
            cargo install --locked --root qarail --bin qarail --path "$GITHUB_ACTION_PATH/bins/qarail"
        fi

    - name: Prove the pull request
      shell: bash
      run: '"$RUNNER_TEMP/qarail/bin/qarail" prove --ci'

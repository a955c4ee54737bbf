name: Ocarina
description: Plays rondos against MCP servers, with annotations on the lines that fail and a job summary.
branding: {icon: music, color: green}

inputs:
  rondo:
    description: A rondo or a folder of them. Several go on a line each. Without it, the project in ocarina.yaml is played.
    default: ""
  version:
    description: The tag of a release, or `latest`. Without it, Ocarina is built from the ref that the action is used at.
    default: ""
  args:
    description: Further flags for `ocarina play`. Quotes group words, and nothing is expanded.
    default: ""

runs:
  using: composite
  steps:
    - name: Install Ocarina
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install"'
      env:
        VERSION: ${{ inputs.version }}
        REPOSITORY: ${{ github.action_repository || github.repository }}
    - name: Play
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/play"'
      env:
        RONDO: ${{ inputs.rondo }}
        ARGS: ${{ inputs.args }}

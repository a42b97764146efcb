# Copy this to .github/workflows/pncc.yml, and scripts/ci/verify to the same
# path in your repository. Set the variables PNCC_URL and PNCC_SHA256 to the
# address and the checksum of a git-pncc binary for Linux.
name: pncc

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      # The base, so that the recipe that runs is not the change's own copy.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}

      - name: Install git-pncc
        env:
          PNCC_URL: ${{ vars.PNCC_URL }}
          PNCC_SHA256: ${{ vars.PNCC_SHA256 }}
        run: |
          mkdir "$RUNNER_TEMP/bin"
          curl -fsSL -o "$RUNNER_TEMP/bin/git-pncc" "$PNCC_URL"
          echo "$PNCC_SHA256  $RUNNER_TEMP/bin/git-pncc" | sha256sum -c -
          chmod +x "$RUNNER_TEMP/bin/git-pncc"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"

      # The head of the pull request, since nobody has checked the trial merge.
      - name: Apply the gate
        env:
          BASE: ${{ github.base_ref }}
          TIP: ${{ github.event.pull_request.head.sha }}
        run: sh scripts/ci/verify "refs/heads/$BASE" "$TIP"

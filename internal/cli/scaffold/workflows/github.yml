# Applies the gate of .pncc.toml. It runs the checks that have no pass yet, and confirms
# the passes of what lands. Make the job "gate" a required status.
name: pncc

env:
  # EDIT HERE: the address of a git-pncc binary for Linux, and its SHA-256.
  PNCC_URL: ""
  PNCC_SHA256: ""

on:
  pull_request:
    # "edited" is for a pull request that gets another target.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [DEFAULT_BRANCH]
    tags: ['**']
  # These two run every required check from nothing.
  schedule:
    - cron: '23 4 * * 1'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    needs: dependabot
    # A skipped job counts as passed, so this one must start even if that one fails.
    if: ${{ !cancelled() || needs.dependabot.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      # For sending results to refs/pncc/. With "read", the job keeps them to itself.
      contents: write
    env:
      # A fork's pull request can read this cache, so it has no checkout: a check may leave a secret in one.
      CACHED: |
        ~/.cache/go-build
        ~/.cache/pip
        ~/.cache/uv
        ~/.cargo/registry
        ~/.local/share/pnpm/store
        ~/.npm/_cacache
        ~/go/pkg/mod
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: recursive

      - name: Install git-pncc
        run: |
          : "${PNCC_URL:?set it in .github/workflows/pncc.yml}" "${PNCC_SHA256:?set it in .github/workflows/pncc.yml}"
          bin=$(mktemp -d "$RUNNER_TEMP/pncc.XXXXXX")
          curl -fsSL --retry 3 -o "$bin/git-pncc" "$PNCC_URL"
          echo "$PNCC_SHA256  $bin/git-pncc" | sha256sum -c -
          chmod +x "$bin/git-pncc"
          echo "$bin" >>"$GITHUB_PATH"

      # If the policy has signers, put a private SSH key of theirs in the secret
      # PNCC_CI_KEY. A pull request from a fork gets no secrets.
      - name: Set up signing
        env:
          KEY: ${{ secrets.PNCC_CI_KEY }}
        run: |
          if [ -n "$KEY" ]; then
            file=$(mktemp "$RUNNER_TEMP/pncc-key.XXXXXX")
            printf '%s\n' "$KEY" | tr -d '\r' >"$file"
            printf 'PNCC_SIGN=true\nPNCC_SIGNING_KEY=%s\n' "$file" >>"$GITHUB_ENV"
          fi

      - name: Restore the dependencies
        if: >-
          github.event_name == 'push' || github.event_name == 'merge_group' ||
          github.event.pull_request.head.repo.full_name == github.repository
        uses: actions/cache/restore@v5
        with:
          path: ${{ env.CACHED }}
          key: pncc-${{ runner.os }}-${{ github.sha }}
          restore-keys: pncc-${{ runner.os }}-

      # Steps that install what the checks need, such as a compiler, go before this one.
      - name: Apply the gate
        env:
          DEPENDABOT: ${{ needs.dependabot.result }}
        run: if [ "$DEPENDABOT" = skipped ]; then git pncc ci; else [ "$DEPENDABOT" = success ]; fi

      # Only what has landed may prepare later jobs.
      - name: Save the dependencies
        if: github.event_name == 'push' && github.ref_type == 'branch'
        uses: actions/cache/save@v5
        with:
          path: ${{ env.CACHED }}
          key: pncc-${{ runner.os }}-${{ github.sha }}

  # Dependabot brings code that nobody has read, so its checks get a token that cannot write.
  dependabot:
    if: github.event.pull_request.user.login == 'dependabot[bot]'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: recursive

      - name: Install git-pncc
        run: |
          : "${PNCC_URL:?set it in .github/workflows/pncc.yml}" "${PNCC_SHA256:?set it in .github/workflows/pncc.yml}"
          bin=$(mktemp -d "$RUNNER_TEMP/pncc.XXXXXX")
          curl -fsSL --retry 3 -o "$bin/git-pncc" "$PNCC_URL"
          echo "$PNCC_SHA256  $bin/git-pncc" | sha256sum -c -
          chmod +x "$bin/git-pncc"
          echo "$bin" >>"$GITHUB_PATH"

      # If you use Dependabot, repeat here the steps that install what the checks need.
      - run: git config remote.origin.pncc false && git pncc ci

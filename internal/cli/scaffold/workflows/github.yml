# Applies the gate of .pncc.toml: it runs the checks that have no pass yet.
name: pncc

env:
  # EDIT HERE: the address of a git-pncc binary for Linux, and its SHA-256.
  PNCC_URL: ""
  PNCC_SHA256: ""

on:
  pull_request:
  merge_group:
  push:
    branches: [DEFAULT_BRANCH]

permissions:
  # For sending new passes to refs/pncc/. With "read", the job keeps them to itself.
  contents: write

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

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

      # Steps that install what the checks need, such as a compiler, go before this one.
      - run: git pncc ci

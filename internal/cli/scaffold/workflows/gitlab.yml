# Applies the gate of .pncc.toml: it runs the checks that have no pass yet.
# The job's image needs Git 2.39 or later, curl, and what the checks need.
pncc:
  variables:
    # EDIT HERE: the address of a git-pncc binary for Linux, and its SHA-256.
    PNCC_URL: ""
    PNCC_SHA256: ""
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      : "${PNCC_URL:?set it in .gitlab/pncc.yml}" "${PNCC_SHA256:?set it in .gitlab/pncc.yml}"
      bin=$(mktemp -d)
      trap 'rm -rf "$bin"' EXIT
      curl -fsSL --retry 3 -o "$bin/git-pncc" "$PNCC_URL"
      echo "$PNCC_SHA256  $bin/git-pncc" | sha256sum -c -
      chmod +x "$bin/git-pncc"
      export PATH="$bin:$PATH"
    # If the policy has signers, put a private SSH key of theirs in PNCC_CI_KEY,
    # a variable of the type File.
    - |
      if [ -n "${PNCC_CI_KEY:-}" ]; then
        (umask 077 && { cat "$PNCC_CI_KEY" && echo; } | tr -d '\r' >"$bin/key")
        export PNCC_SIGN=true PNCC_SIGNING_KEY="$bin/key"
      fi
    # To send new passes, the project must let job tokens push.
    - git pncc ci --summary pncc-summary.md
  artifacts:
    when: always
    expose_as: pncc summary
    paths: [pncc-summary.md]

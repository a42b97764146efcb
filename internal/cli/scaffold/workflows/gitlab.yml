# Applies the gate of .pncc.toml. It runs the checks that have no pass yet, and confirms
# the passes of what lands. A scheduled pipeline runs every required check from nothing.
# The job's image needs Git 2.39 or later, curl, and what the checks need.
pncc:
  # Every pipeline has this stage, and GitLab starts none for it alone. So the job joins
  # the pipelines that the project has, and takes the place of none.
  stage: .post
  needs: []
  variables:
    # EDIT HERE: the address of a git-pncc binary for Linux, and its SHA-256.
    PNCC_URL: ""
    PNCC_SHA256: ""
    GIT_SUBMODULE_STRATEGY: recursive
    GIT_SUBMODULE_FORCE_HTTPS: "true"
    CACHE_KEY: pncc
    CACHE_POLICY: pull-push
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_COMMIT_TAG
      when: never
    - if: $CI_MERGE_REQUEST_SOURCE_PROJECT_ID != $CI_MERGE_REQUEST_PROJECT_ID
      variables:
        CACHE_KEY: none-for-a-fork
        CACHE_POLICY: pull
    - when: on_success
  cache:
    key: $CACHE_KEY
    policy: $CACHE_POLICY
    paths: [.pncc-cache]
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
    # GitLab keeps only what is in the project's folder, and a check must not run in there.
    - |
      export XDG_CACHE_HOME="$CI_PROJECT_DIR.pncc-cache" npm_config_cache="$CI_PROJECT_DIR.pncc-cache/npm"
      mkdir -p .pncc-cache && rm -rf "$XDG_CACHE_HOME" && mv .pncc-cache "$XDG_CACHE_HOME"
    # A branch's pipeline may be the one that a merge request waits for, and does not know its target.
    - |
      if [ -n "${CI_COMMIT_BRANCH:-}" ] && [ "$CI_COMMIT_BRANCH" != "$CI_DEFAULT_BRANCH" ] &&
        [ "${CI_COMMIT_REF_PROTECTED:-}" != true ]; then
        set -- --base "$CI_DEFAULT_BRANCH"
      fi
    # To send its results, the project must let job tokens push.
    - git pncc ci --summary pncc-summary.md "$@"
  after_script:
    - mv "$CI_PROJECT_DIR.pncc-cache" .pncc-cache
  artifacts:
    when: always
    expose_as: pncc summary
    paths: [pncc-summary.md]

# The same job, for what has landed. It must run even where the project has no other job,
# so it needs one of the project's stages, other than .pre and .post.
pncc-landing:
  extends: pncc
  stage: LANDING_STAGE
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_COMMIT_TAG

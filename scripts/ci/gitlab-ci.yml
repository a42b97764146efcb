# Include this from .gitlab-ci.yml, and copy scripts/ci/verify to the same path
# in your repository. Set the variables PNCC_URL and PNCC_SHA256 to the address
# and the checksum of a git-pncc binary for Linux.
pncc:
  image: buildpack-deps:bookworm-scm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - curl -fsSL -o /usr/local/bin/git-pncc "$PNCC_URL"
    - echo "$PNCC_SHA256  /usr/local/bin/git-pncc" | sha256sum -c -
    - chmod +x /usr/local/bin/git-pncc
  script:
    # The base's copy of the recipe, and not the change's own.
    - base="refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git fetch --quiet --no-tags origin "$base"
    - recipe=$(git show FETCH_HEAD:scripts/ci/verify)
    # In a pipeline for merged results, CI_COMMIT_SHA is a trial merge.
    - sh -c "$recipe" verify "$base" "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"

include:
  - local: .gitlab/pncc.yml

# A branch that has a merge request gets that request's pipeline alone, with every job in it.
workflow:
  rules:
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_REF_PROTECTED != "true"
      when: never
    - when: always

pncc:
  stage: test

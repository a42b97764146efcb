version: "2"

run:
  build-tags: [sweep, realagents]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - nilerr
    - nilnesserr
    - unconvert
    - unparam
    - wastedassign

  settings:
    depguard:
      # One rule: a folder imports only from its own row and from the rows above it.
      # Each row names itself with &, and the rows below it repeat that name with *.
      rules:
        objects:
          files: ["${base-path}/objects/**", "!$test"]
          list-mode: lax
          deny: &others [{ pkg: example.com/git-pncc, desc: it lies in a later row of docs/architecture.md }]
          allow: [&objects example.com/git-pncc/objects]
        sys:
          files: ["${base-path}/internal/sys/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [&sys example.com/git-pncc/internal/sys, *objects]
        git:
          files: ["${base-path}/internal/git/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [&git example.com/git-pncc/internal/git, *objects, *sys]
        policy:
          files: ["${base-path}/internal/policy/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [&policy example.com/git-pncc/internal/policy, *objects, *sys, *git]
        store:
          files: ["${base-path}/refs/**", "${base-path}/verify/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [&refs example.com/git-pncc/refs, &verify example.com/git-pncc/verify, *objects, *sys, *git, *policy]
        team:
          files: ["${base-path}/internal/team/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [&team example.com/git-pncc/internal/team, *objects, *sys, *git, *policy, *refs, *verify]
        session:
          files: ["${base-path}/internal/session/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [&session example.com/git-pncc/internal/session, *objects, *sys, *git, *policy, *refs, *verify, *team]
        check:
          files: ["${base-path}/internal/check/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [
            &check example.com/git-pncc/internal/check,
            *objects, *sys, *git, *policy, *refs, *verify, *team, *session,
          ]
        agent:
          files: ["${base-path}/internal/agent/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [
            &agent example.com/git-pncc/internal/agent,
            *objects, *sys, *git, *policy, *refs, *verify, *team, *session, *check,
          ]
        run:
          files: ["${base-path}/internal/run/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [
            &run example.com/git-pncc/internal/run,
            *objects, *sys, *git, *policy, *refs, *verify, *team, *session, *check, *agent,
          ]
        land:
          files: ["${base-path}/internal/land/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [
            &land example.com/git-pncc/internal/land,
            *objects, *sys, *git, *policy, *refs, *verify, *team, *session, *check, *agent, *run,
          ]
        fronts:
          files: ["${base-path}/replay/**", "${base-path}/hooks/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [
            &replay example.com/git-pncc/replay, &hooks example.com/git-pncc/hooks,
            *objects, *sys, *git, *policy, *refs, *verify, *team, *session, *check, *agent, *run, *land,
          ]
        cli:
          files: ["${base-path}/internal/cli/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [
            &cli example.com/git-pncc/internal/cli,
            *objects, *sys, *git, *policy, *refs, *verify, *team, *session, *check, *agent, *run, *land, *replay, *hooks,
          ]
        processes:
          files:
            - $all
            - "!$test"
            - "!${base-path}/scripts/**"
            - "!${base-path}/internal/sys/crew/**"
            - "!${base-path}/internal/git/**"
            - "!${base-path}/internal/sys/process/**"
            - "!${base-path}/internal/policy/trust/**"
          deny:
            - pkg: os/exec
              desc: only sys/crew, sys/process, git and policy/trust start programs
    forbidigo:
      analyze-types: true
      forbid:
        - { pattern: '^os\.Exit$', msg: only internal/cli picks an exit status }
        - { pattern: '^(fmt\.Print(f|ln)?|print|println)$', msg: only internal/cli prints }

  exclusions:
    rules:
      - linters: [forbidigo]
        path: ^(main\.go$|internal/cli/|scripts/)|_test\.go$
      - linters: [errcheck]
        source: ^\s*defer .*\.Close\(\)
      - linters: [errcheck]
        text: '`fmt\.Fprint(f|ln)?`'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

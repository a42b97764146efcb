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
      # Imports run one way:
      # objects <- refs <- verify <- internal/exchange <- replay <- hooks <- internal/cli
      rules:
        objects:
          files: ["${base-path}/objects/**", "!$test"]
          deny:
            - { pkg: example.com/git-pncc/, desc: objects is the lowest layer }
        refs:
          files: ["${base-path}/refs/**", "!$test"]
          deny:
            - { pkg: example.com/git-pncc/verify, desc: it is a layer above refs }
            - { pkg: example.com/git-pncc/internal/exchange, desc: it is a layer above refs }
            - { pkg: example.com/git-pncc/replay, desc: it is a layer above refs }
            - { pkg: example.com/git-pncc/hooks, desc: it is a layer above refs }
            - { pkg: example.com/git-pncc/internal/cli, desc: it is a layer above refs }
        verify:
          files: ["${base-path}/verify/**", "!$test"]
          deny:
            - { pkg: example.com/git-pncc/internal/exchange, desc: it is a layer above verify }
            - { pkg: example.com/git-pncc/replay, desc: it is a layer above verify }
            - { pkg: example.com/git-pncc/hooks, desc: it is a layer above verify }
            - { pkg: example.com/git-pncc/internal/cli, desc: it is a layer above verify }
        exchange:
          files: ["${base-path}/internal/exchange/**", "!$test"]
          deny:
            - { pkg: example.com/git-pncc/replay, desc: it is a layer above internal/exchange }
            - { pkg: example.com/git-pncc/hooks, desc: it is a layer above internal/exchange }
            - { pkg: example.com/git-pncc/internal/cli, desc: it is a layer above internal/exchange }
        replay:
          files: ["${base-path}/replay/**", "!$test"]
          deny:
            - { pkg: example.com/git-pncc/hooks, desc: it is a layer above replay }
            - { pkg: example.com/git-pncc/internal/cli, desc: it is a layer above replay }
        hooks:
          files: ["${base-path}/hooks/**", "!$test"]
          deny:
            - { pkg: example.com/git-pncc/internal/cli, desc: it is a layer above hooks }
        processes:
          files:
            - $all
            - "!$test"
            - "!${base-path}/scripts/**"
            - "!${base-path}/internal/crew/**"
            - "!${base-path}/internal/git/**"
            - "!${base-path}/internal/process/**"
            - "!${base-path}/internal/trust/**"
          deny:
            - pkg: os/exec
              desc: only internal/crew, internal/git, internal/process and internal/trust start programs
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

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
      # What each package may import, from the lowest layer up. The first use of
      # one of our packages gives it the short name that the later ones refer to.
      rules:
        objects:
          files: ["${base-path}/objects/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org,
          ]
        refs:
          files: ["${base-path}/refs/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org,
            &git example.com/git-pncc/internal/git,
            &lock example.com/git-pncc/internal/lock,
            &objects example.com/git-pncc/objects,
          ]
        verify:
          files: ["${base-path}/verify/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *git, *objects,
            &fileset example.com/git-pncc/internal/fileset,
            &policy example.com/git-pncc/internal/policy,
            &text example.com/git-pncc/internal/text,
            &trust example.com/git-pncc/internal/trust,
            &refs example.com/git-pncc/refs,
          ]
        gate:
          files: ["${base-path}/internal/gate/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *git, *policy, *objects, *refs,
            &verify example.com/git-pncc/verify,
          ]
        exchange:
          files: ["${base-path}/internal/exchange/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *git, *lock, *text, *objects, *refs, *verify,
            &clock example.com/git-pncc/internal/clock,
            &gate example.com/git-pncc/internal/gate,
          ]
        lease:
          files: ["${base-path}/internal/lease/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *clock, *git, *lock, *text, *objects,
            &notice example.com/git-pncc/internal/notice,
          ]
        journal:
          files: ["${base-path}/internal/journal/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *clock, *git, *notice, *trust, *objects, *refs, *verify,
            &kind example.com/git-pncc/internal/kind,
          ]
        workspace:
          files: ["${base-path}/internal/workspace/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *git, *kind, *lock, *notice, *text, *objects, *refs, *verify,
            &explain example.com/git-pncc/internal/explain,
            &journal example.com/git-pncc/internal/journal,
            &lease example.com/git-pncc/internal/lease,
            &process example.com/git-pncc/internal/process,
          ]
        checkout:
          files: ["${base-path}/internal/checkout/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *fileset, *git, *objects,
            &cache example.com/git-pncc/internal/cache,
          ]
        session:
          files: ["${base-path}/internal/session/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *cache, *explain, *git, *journal, *kind, *lease, *notice, *policy, *process,
            *objects, *refs, *verify,
            &checkout example.com/git-pncc/internal/checkout,
            &settings example.com/git-pncc/internal/settings,
            &workspace example.com/git-pncc/internal/workspace,
          ]
        attempt:
          files: ["${base-path}/internal/attempt/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *clock, *explain, *git, *journal, *kind, *lease, *lock, *notice, *workspace,
            *objects, *refs, *verify,
            &compare example.com/git-pncc/internal/compare,
            &exchange example.com/git-pncc/internal/exchange,
            &session example.com/git-pncc/internal/session,
          ]
        run:
          files: ["${base-path}/internal/work/run/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *exchange, *explain, *git, *journal, *lease, *lock, *notice, *process,
            *session, *text, *workspace, *objects, *refs, *verify,
            &agent example.com/git-pncc/internal/agent,
            &attempt example.com/git-pncc/internal/attempt,
            &history example.com/git-pncc/internal/history,
          ]
        check:
          files: ["${base-path}/internal/work/check/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *attempt, *checkout, *git, *journal, *kind, *lease, *lock, *notice, *policy,
            *process, *session, *settings, *trust, *workspace, *objects, *refs, *verify,
            &crew example.com/git-pncc/internal/crew,
          ]
        publish:
          files: ["${base-path}/internal/work/publish/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *attempt, *cache, *clock, *exchange, *explain, *gate, *git, *journal,
            *lease, *lock, *notice, *policy, *process, *session, *text, *workspace, *objects, *refs, *verify,
          ]
        repair:
          files: ["${base-path}/internal/repair/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *attempt, *clock, *exchange, *explain, *gate, *git, *journal, *kind, *lease, *lock,
            *notice, *policy, *session, *settings, *text, *workspace, *objects, *refs, *verify,
          ]
        supply:
          files: ["${base-path}/internal/supply/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *clock, *policy, *trust, *objects, *refs, *verify,
            &check example.com/git-pncc/internal/work/check,
          ]
        batch:
          files: ["${base-path}/internal/batch/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *agent, *attempt, *clock, *crew, *exchange, *explain, *git, *history,
            *lease, *policy, *process, *session, *settings, *text, *workspace, *objects, *refs, *verify,
            &repair example.com/git-pncc/internal/repair,
            &run example.com/git-pncc/internal/work/run,
          ]
        replay:
          files: ["${base-path}/replay/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *agent, *attempt, *exchange, *explain, *history, *journal, *lease, *process, *repair,
            *session, *settings, *trust, *check, *run, *objects, *refs, *verify,
            &batch example.com/git-pncc/internal/batch,
            &supply example.com/git-pncc/internal/supply,
            &publish example.com/git-pncc/internal/work/publish,
          ]
        hooks:
          files: ["${base-path}/hooks/**", "!$test"]
          allow: [
            $gostd, github.com, golang.org, *exchange, *gate, *git, *policy, *settings, *supply, *text, *objects, *refs,
            *verify,
            &addition example.com/git-pncc/internal/addition,
            &replay example.com/git-pncc/replay,
          ]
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

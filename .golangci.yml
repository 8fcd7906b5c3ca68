version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, testifylint, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      # Imports run one way. Tests may reach further, to drive a part through the whole.
      rules:
        sim:
          files: ["${base-path}/sim/**", "${base-path}/internal/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: these know nothing of the rest}]
        model:
          files: ["${base-path}/model/**", "!${base-path}/model/cluster/**", "!${base-path}/model/internal/shop/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/internal
            - github.com/rmqsim/rmqsim/sim$
            - github.com/rmqsim/rmqsim/model
          deny:
            - {pkg: github.com/rmqsim/rmqsim, desc: the model stands on sim alone}
            - {pkg: github.com/rmqsim/rmqsim/model/cluster, desc: the cluster wires the model up}
        faults:
          files: ["${base-path}/faults/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/model/app
            - github.com/rmqsim/rmqsim/model/history
            - github.com/rmqsim/rmqsim/model/world
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: faults serve simulated and real runs alike}]
        cluster:
          files: ["${base-path}/model/cluster/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/internal
            - github.com/rmqsim/rmqsim/sim$
            - github.com/rmqsim/rmqsim/model
            - github.com/rmqsim/rmqsim/faults
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: the cluster runs a plan on the model}]
        checker:
          files: ["${base-path}/checker/**", "!${base-path}/checker/internal/shop/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/internal
            - github.com/rmqsim/rmqsim/model/history
            - github.com/rmqsim/rmqsim/checker
          deny:
            - {pkg: github.com/rmqsim/rmqsim, desc: the checker reads only histories}
            - {pkg: github.com/rmqsim/rmqsim/checker/diagnosis, desc: a verdict needs no diagnosis}
        script:
          files: ["${base-path}/hosts/script/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/internal
            - github.com/rmqsim/rmqsim/model/app
            - github.com/rmqsim/rmqsim/model/history
            - github.com/rmqsim/rmqsim/model/mysql
            - github.com/rmqsim/rmqsim/model/redis
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: a script sees only the contract with applications}]
        scenarios:
          files: ["${base-path}/scenarios/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/internal
            - github.com/rmqsim/rmqsim/model
            - github.com/rmqsim/rmqsim/faults
            - github.com/rmqsim/rmqsim/checker
            - github.com/rmqsim/rmqsim/hosts/script
            - github.com/rmqsim/rmqsim/scenarios
          deny:
            - {pkg: github.com/rmqsim/rmqsim, desc: a scenario comes before its search}
            - {pkg: github.com/rmqsim/rmqsim/model/cluster, desc: a scenario runs nothing}
        search:
          files: ["${base-path}/search/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/rmqsim/rmqsim/reports, desc: data flows from the search to reports}
            - {pkg: github.com/rmqsim/rmqsim/hosts, desc: the search serves every host alike}
            - {pkg: github.com/rmqsim/rmqsim/simtest, desc: simtest stands on top}
            - {pkg: github.com/rmqsim/rmqsim/conformance, desc: conformance stands on top}
        reports:
          files: ["${base-path}/reports/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/internal
            - github.com/rmqsim/rmqsim/search/result
            - github.com/rmqsim/rmqsim/checker
            - github.com/rmqsim/rmqsim/model/history
            - github.com/rmqsim/rmqsim/reports
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: reports are functions of results}]
        command:
          files: ["${base-path}/cmd/simrun/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/internal
            - github.com/rmqsim/rmqsim/scenarios
            - github.com/rmqsim/rmqsim/search
            - github.com/rmqsim/rmqsim/reports
            - github.com/rmqsim/rmqsim/hosts/jvm$
            - github.com/rmqsim/rmqsim$
            - github.com/rmqsim/rmqsim/hosts/golang/launch
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: the command holds flags and exit codes only}]
formatters:
  enable: [gofmt]

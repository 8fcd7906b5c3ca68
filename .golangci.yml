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
          files: ["**/sim/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: sim knows nothing of the rest}]
        model:
          files: ["**/model/**", "!$test"]
          list-mode: lax
          allow: [github.com/rmqsim/rmqsim/sim$, github.com/rmqsim/rmqsim/model]
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: the model stands on sim alone}]
        faults:
          files: ["**/faults/**", "!$test"]
          list-mode: lax
          allow: [github.com/rmqsim/rmqsim/sim$, github.com/rmqsim/rmqsim/model]
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: faults stand on sim and the model}]
        checker:
          files: ["**/checker/**", "!$test"]
          list-mode: lax
          allow: [github.com/rmqsim/rmqsim/model/history, github.com/rmqsim/rmqsim/checker]
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: the checker reads only histories}]
        scenarios:
          files: ["**/scenarios/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/rmqsim/rmqsim/reports, desc: data flows from scenarios to reports}
            - {pkg: github.com/rmqsim/rmqsim/simtest, desc: simtest stands on top}
            - {pkg: github.com/rmqsim/rmqsim/conformance, desc: conformance stands on top}
        reports:
          files: ["**/reports/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/rmqsim/rmqsim/scenarios/result
            - github.com/rmqsim/rmqsim/checker
            - github.com/rmqsim/rmqsim/model/history
            - github.com/rmqsim/rmqsim/reports
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: reports are functions of results}]
        command:
          files: ["**/cmd/simrun/**", "!$test"]
          list-mode: lax
          allow: [github.com/rmqsim/rmqsim/scenarios, github.com/rmqsim/rmqsim/reports]
          deny: [{pkg: github.com/rmqsim/rmqsim, desc: the command holds flags and exit codes only}]
formatters:
  enable: [gofmt]

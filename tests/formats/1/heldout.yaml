models:
  small:
    model: openai/small
    api_base: http://127.0.0.1:41047/v1
    retries: 0
    size: 8
    price:
      input: 1
      output: 2
  watched:
    model: openai/watched
    api_base: http://127.0.0.1:41047/v1
    retries: 0
  solver:
    model: openai/solver
    api_base: http://127.0.0.1:41047/v1
    retries: 0
  judge:
    model: openai/judge
    api_base: http://127.0.0.1:41047/v1
    retries: 0
  steady:
    model: openai/steady
    api_base: http://127.0.0.1:41047/v1
    retries: 0
  tool:
    imported: true
slack:
  channel: C1
  custodians:
  - U1
  graders:
  - U2
  - U4
  - U5
  developers:
  - U3
suites:
  sums:
    candidates:
    - small
    sealed_share: 1
    capabilities:
      right:
        check: number
        bar: low
  watched:
    candidates:
    - watched
    sealed_share: 1
    capabilities:
      right:
        check: number
        bar: low
    drift:
      recheck_gap: 0s
  riddles:
    candidates:
    - solver
    sealed_share: 0.8
    capabilities:
      right:
        check: meaning
        bar: 0.8
    judge: judge
    grading:
      sample: 1
  fields:
    candidates:
    - steady
    sealed_share: 1
    capabilities:
      total:
        check: number
        field: total
        bar: high
    seal:
      canary: true
    prompt: Note that the heron keeps seven brass keys beneath the ninth stair of
      the old lighthouse at low tide every winter. {{input}}
  imported:
    candidates:
    - tool
    sealed_share: 1
    capabilities:
      right:
        check: number
        bar: low

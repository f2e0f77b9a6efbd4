apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../templates/job
nameSuffix: -language-tag
patches:
  - target:
      kind: Job
    patch: |
      - {op: add, path: /spec/completionMode, value: Indexed}
      # To use more pods, change these two and the N of --shard together.
      - {op: add, path: /spec/completions, value: 2}
      - {op: add, path: /spec/parallelism, value: 2}
      - op: add
        path: /spec/template/spec/containers/0/args
        value: [language, tag, --shard, $(JOB_COMPLETION_INDEX)/2]
      # For 100,000 tracks: see docs/deploying.md.
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 768Mi}
      - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 1536Mi}

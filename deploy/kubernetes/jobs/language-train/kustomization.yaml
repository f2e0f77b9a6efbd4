apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../templates/job
nameSuffix: -language-train
patches:
  - target:
      kind: Job
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args, value: [language, train]}
      # For 100,000 tracks: see docs/deploying.md.
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 1536Mi}
      - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 3072Mi}

# Trains the language model every Sunday, and tags the catalogue if that worked.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../jobs/language-train
components:
  - ../../templates/schedule
patches:
  - target:
      kind: CronJob
    patch: |
      - {op: add, path: /spec/schedule, value: "0 7 * * 0"}
      - op: copy
        from: /spec/jobTemplate/spec/template/spec/containers
        path: /spec/jobTemplate/spec/template/spec/initContainers
      - {op: replace, path: /spec/jobTemplate/spec/template/spec/initContainers/0/name, value: train}
      - {op: remove, path: /spec/jobTemplate/spec/template/spec/initContainers/0/readinessProbe}
      - {op: replace, path: /spec/jobTemplate/spec/template/spec/containers/0/args, value: [language, tag]}

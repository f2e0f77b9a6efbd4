# Trains the blend every night.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../jobs/train
components:
  - ../../templates/schedule
patches:
  - target:
      kind: CronJob
    patch: |
      - {op: add, path: /spec/schedule, value: "0 1 * * *"}

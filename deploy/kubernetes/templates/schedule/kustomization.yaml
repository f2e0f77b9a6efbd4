# Turns a Job into a CronJob. Each schedule adds its time.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Job
    options:
      allowKindChange: true
    patch: |
      - {op: replace, path: /kind, value: CronJob}
      - {op: move, from: /spec, path: /job}
      - op: add
        path: /spec
        value:
          timeZone: Etc/UTC
          concurrencyPolicy: Forbid
          # With a Job's own deadline of 4 hours, a run is over 5 hours after its time.
          startingDeadlineSeconds: 3600
          jobTemplate: {}
      - {op: move, from: /job, path: /spec/jobTemplate/spec}

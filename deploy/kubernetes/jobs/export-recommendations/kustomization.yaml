apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../templates/job
nameSuffix: -export-recommendations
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
        value:
          - export-recommendations
          - /data/$(JOB_COMPLETION_INDEX).parquet
          - --shard
          - $(JOB_COMPLETION_INDEX)/2
          - --force
      # The recommenders do the ranking.
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 250m}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: recommendations, mountPath: /data}
      # You provide this claim.
      - op: add
        path: /spec/template/spec/volumes/-
        value:
          name: recommendations
          persistentVolumeClaim: {claimName: deepcuts-recommendations}

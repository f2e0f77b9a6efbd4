# This needs an image with the audio extra: see docs/scanning.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../templates/job
nameSuffix: -scan
patches:
  - target:
      kind: Job
    patch: |
      - {op: add, path: /spec/completionMode, value: Indexed}
      # Keep these two equal to the number of shards below.
      - {op: add, path: /spec/completions, value: 4}
      - {op: add, path: /spec/parallelism, value: 4}
      # A scan that is stopped goes on where it was, so it may take its time.
      - {op: replace, path: /spec/backoffLimit, value: 12}
      - {op: remove, path: /spec/activeDeadlineSeconds}
      - op: add
        path: /spec/template/spec/containers/0/args
        value: [scan, /music, --out, /data, --shard, $(JOB_COMPLETION_INDEX)/4, --workers, "2"]
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: "2"}
      # A scan calls no service, so it gets no token. The model is kept beside the tables.
      - op: replace
        path: /spec/template/spec/containers/0/env
        value: [{name: XDG_CACHE_HOME, value: /data/.cache}]
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: music, mountPath: /music, readOnly: true}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: tables, mountPath: /data, subPath: tables}
      # You provide both claims. The second is the one that the import Job reads.
      - op: add
        path: /spec/template/spec/volumes/-
        value:
          name: music
          persistentVolumeClaim: {claimName: deepcuts-music, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value:
          name: tables
          persistentVolumeClaim: {claimName: deepcuts-import}

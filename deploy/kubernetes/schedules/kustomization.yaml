# Retrains both models, at times that cannot overlap.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - train
  - language

# What the four services share. Each adds its name, its arguments and its resources.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - network-policy.yaml
components:
  - ../../settings
  # For HTTP and JSON:
  # - ../../http
labels:
  - pairs:
      app.kubernetes.io/name: deepcuts
    includeSelectors: true

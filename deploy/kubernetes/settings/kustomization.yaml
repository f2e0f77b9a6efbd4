# What every pod shares. Name your image here.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
namespace: deepcuts
images:
  - name: deepcuts
    newName: deepcuts
    newTag: 0.2.0
# For mutual TLS:
# components: [../tls]
patches:
  - path: confinement.yaml
    target:
      kind: Deployment|StatefulSet|Job

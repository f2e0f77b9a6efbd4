# HTTP and JSON on port 7790, for those who may reach gRPC. Turn it on in ../templates/service.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: DEEPCUTS_HTTP_LISTEN, value: "0.0.0.0:7790"}}
      - {op: add, path: /spec/template/spec/containers/0/ports/-, value: {name: http, containerPort: 7790}}
  - target:
      kind: Service
    patch: |
      - {op: add, path: /spec/ports/-, value: {name: http, port: 7790}}
  - target:
      kind: NetworkPolicy
    patch: |
      - {op: add, path: /spec/ingress/0/ports/-, value: {port: 7790}}

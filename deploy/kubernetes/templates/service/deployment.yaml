apiVersion: apps/v1
kind: Deployment
metadata:
  name: deepcuts
spec:
  # The autoscaler owns the number of replicas.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  # Callers get this long to find a new pod before an old one goes.
  minReadySeconds: 30
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      # More than the shutdown delay and the 20 s of draining together.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: deepcuts
      containers:
        - name: deepcuts
          image: deepcuts
          env:
            - {name: DEEPCUTS_LISTEN, value: "0.0.0.0:7700"}
            # The kubelet's gRPC probes have no TLS, so health has a port of its own.
            - {name: DEEPCUTS_HEALTH_LISTEN, value: "0.0.0.0:7701"}
            - {name: DEEPCUTS_METRICS_LISTEN, value: "0.0.0.0:9090"}
            - {name: DEEPCUTS_SHUTDOWN_DELAY, value: "5"}
            - {name: DEEPCUTS_TAG_GRAPH_ADDRESS, value: "deepcuts-tag-graph:7700"}
            - name: DEEPCUTS_READ_TOKEN
              valueFrom:
                secretKeyRef: {name: deepcuts, key: READ_TOKEN}
            - name: DEEPCUTS_LISTENER_TOKEN
              valueFrom:
                secretKeyRef: {name: deepcuts, key: LISTENER_TOKEN, optional: true}
            - name: DEEPCUTS_REPLICA_TOKEN
              valueFrom:
                secretKeyRef: {name: deepcuts, key: REPLICA_TOKEN}
          ports:
            - {name: grpc, containerPort: 7700}
            - {name: health, containerPort: 7701}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            grpc: {port: 7701, service: liveness}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            grpc: {port: 7701, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 7701}
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            # One process uses little more than one core, so the autoscaler must act well before that.
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}

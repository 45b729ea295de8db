# The REST API. docs/deploying.md says how far this has been tried.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seckill-api
spec:
  replicas: 2
  strategy:
    # Every new pod starts at once, and waits for `migrate` while the old ones work.
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  # Longer than the wait for `migrate` in docs/deploying.md.
  progressDeadlineSeconds: 2400
  selector:
    matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: api}
    spec:
      # The grace below, up to 20 s to answer the requests in hand, and time to flush the traces.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: api}
      containers:
        - name: api
          image: seckill:VERSION
          args: [api]
          envFrom:
            - secretRef: {name: seckill-servers}
            - secretRef: {name: seckill-login}
          env:
            # SIGTERM comes before the proxies have heard that the pod is going.
            - {name: SECKILL_SHUTDOWN_GRACE_MS, value: "10000"}
          ports:
            - {name: http, containerPort: 8080}
            - {name: ops, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 1
            timeoutSeconds: 2
          # /healthz does not follow the servers, so their outages restart no pod.
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # For large exports that are asked for over HTTP/1.0.
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: seckill-api
spec:
  selector: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: seckill-api
spec:
  maxUnavailable: 1
  # Or an outage of a server, which makes every pod unready, would block the draining of nodes.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: api}

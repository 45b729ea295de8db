# Keeps Redis in step and expires unpaid orders. docs/deploying.md says how far this has been tried.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seckill-reconciler
spec:
  replicas: 2
  strategy:
    # Every new pod starts at once, and waits for `migrate` while the old ones work.
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  # Longer than the wait for `migrate` in docs/deploying.md.
  progressDeadlineSeconds: 2400
  selector:
    matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: reconciler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: reconciler}
    spec:
      terminationGracePeriodSeconds: 30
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
            matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: reconciler}
      containers:
        - name: reconciler
          image: seckill:VERSION
          args: [reconciler]
          envFrom:
            - secretRef: {name: seckill-servers}
          ports:
            - {name: ops, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
          # /healthz does not follow the servers, so their outages restart no pod.
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: seckill-reconciler
spec:
  maxUnavailable: 1
  # Or an outage of a server, which makes every pod unready, would block the draining of nodes.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: reconciler}

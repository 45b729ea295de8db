# The pages for staff and tills. They know only the api. docs/deploying.md says how far this has been tried.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seckill-console
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: console}
  template:
    metadata:
      labels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: console}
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
            matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: console}
      containers:
        - name: console
          image: seckill:VERSION
          args: [console]
          envFrom:
            - secretRef: {name: seckill-console}
          env:
            - {name: SECKILL_URL, value: "http://seckill-api"}
            - {name: SECKILL_CONSOLE_LISTEN, value: "0.0.0.0:8090"}
          lifecycle:
            # SIGTERM would otherwise come before the proxies have heard that the pod is going.
            preStop: {sleep: {seconds: 5}}
          ports:
            - {name: http, containerPort: 8090}
            - {name: ops, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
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
apiVersion: v1
kind: Service
metadata:
  name: seckill-console
spec:
  selector: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: console}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: seckill-console
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: console}

# The last step of an upgrade. It shuts the old release out, so run it only once every pod is replaced.
# Not run on a cluster: see docs/deploying.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: seckill-finish
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {app.kubernetes.io/name: seckill, app.kubernetes.io/component: migrate}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: seckill:VERSION
          args: [migrate, --finish]
          envFrom:
            - secretRef: {name: seckill-migrate}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}

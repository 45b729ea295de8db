# Installs or upgrades the schema and the topics. Run it once the new pods are waiting for it.
# docs/deploying.md says how far this has been tried.
apiVersion: batch/v1
kind: Job
metadata:
  name: seckill-migrate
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
          args: [migrate]
          envFrom:
            - secretRef: {name: seckill-migrate}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}

apiVersion: 1
providers:
  - name: seckill
    folder: seckill
    type: file
    options:
      path: /etc/grafana/dashboards

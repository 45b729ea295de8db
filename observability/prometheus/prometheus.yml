# The targets are the Compose file's services. Elsewhere, change the targets and keep the job names,
# which the alerts use. A process that runs `seckill serve` belongs to the job seckill-api.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: seckill-api
    static_configs: [{targets: ["api:9464"]}]
  - job_name: seckill-relay
    static_configs: [{targets: ["relay:9464"]}]
  - job_name: seckill-consumer
    static_configs: [{targets: ["consumer:9464"]}]
  - job_name: seckill-reconciler
    static_configs: [{targets: ["reconciler:9464"]}]
  - job_name: seckill-notifier
    static_configs: [{targets: ["notifier:9464"]}]
  - job_name: seckill-console
    static_configs: [{targets: ["console:9464"]}]

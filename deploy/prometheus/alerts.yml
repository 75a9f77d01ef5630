groups:
  - name: showtell
    rules:
      - alert: ShowtellDown
        expr: up{job="showtell"} == 0 or absent(up{job="showtell", role="api"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Showtell's {{ $labels.role }} does not answer. {{ $labels.instance }}"
      - alert: ShowtellRoutineFailing
        expr: min by (routine) (routine_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.routine }} routine is failing. The log gives the cause."
      - alert: ShowtellNoWorker
        expr: max(jobs_queue_depth + jobs_running) > 0 and max(worker_slots) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Jobs are waiting, and no worker is alive.
      - alert: ShowtellQueueSlow
        expr: max(jobs_longest_wait_seconds) > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has waited for over an hour. Add workers.
      - alert: ShowtellJobsIncomplete
        expr: |
          sum(increase(jobs_finished_total{status=~"failed|partial"}[1h])) > 2
          and sum(increase(jobs_finished_total{status=~"failed|partial"}[1h]))
            > 0.2 * sum(increase(jobs_finished_total[1h]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of the last hour's jobs failed or are partial.
      - alert: ShowtellBreakerOpen
        expr: max by (agent_name) (agent_breaker_state) == 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.agent_name }} has not reached its model since its breaker opened."

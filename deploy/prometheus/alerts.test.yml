# promtool test rules deploy/prometheus/alerts.test.yml
# In each test, instance "bad" must raise the alert and instance "good" must not.

rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="dragoman", instance="bad"}', values: 1 0x5}
      - {series: 'up{job="dragoman", instance="good"}', values: 1 1 0 1 1 1}
    alert_rule_test:
      - alertname: DragomanDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: dragoman, instance: bad, severity: critical}
            exp_annotations: {summary: The server does not answer.}

  - interval: 1m
    input_series:
      - {series: 'up{job="dragoman", instance="bad"}', values: 1x20}
      - {series: 'up{job="dragoman", instance="good"}', values: 1x20}
      - {series: 'dragoman_engine_alive{instance="good"}', values: _x10 1x10}
    alert_rule_test:
      - alertname: DragomanNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: dragoman, instance: bad, severity: warning}
            exp_annotations: {summary: The models have still not loaded. Look at the log.}

  - interval: 1m
    input_series:
      - {series: 'dragoman_engine_alive{instance="bad"}', values: 1x5}
      - {series: 'dragoman_engine_stalled_seconds{instance="bad"}', values: 0+60x5}
      - {series: 'dragoman_engine_alive{instance="bad-too"}', values: 0x5}
      - {series: 'dragoman_engine_alive{instance="good"}', values: 1x5}
      - {series: 'dragoman_engine_stalled_seconds{instance="good"}', values: 0.2x5}
    alert_rule_test:
      - alertname: DragomanEngineStuck
        eval_time: 3m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations: {summary: Decoding has stopped. Restart the server.}
          - exp_labels: {instance: bad-too, severity: critical}
            exp_annotations: {summary: Decoding has stopped. Restart the server.}

  - interval: 1m
    input_series:
      - {series: 'dragoman_requests_total{instance="bad", route="/translate", status="200"}', values: 0+100x15}
      - {series: 'dragoman_requests_total{instance="bad", route="/v2/translate", status="504"}', values: 0+5x15}
      - {series: 'dragoman_requests_total{instance="good", route="/translate", status="429"}', values: 0+100x15}
      - {series: 'dragoman_requests_total{instance="good", route="/translate", status="500"}', values: 0x15}
    alert_rule_test:
      - alertname: DragomanRequestsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations: {summary: Over 1% of requests fail or pass their deadline.}

  - interval: 1m
    input_series:
      - {series: 'dragoman_queue_characters{instance="bad", pool="short"}', values: 99x15}
      - {series: 'dragoman_queue_capacity_characters{instance="bad", pool="short"}', values: 100x15}
      - {series: 'dragoman_queue_characters{instance="good", pool="short"}', values: 10x8 100x6}
      - {series: 'dragoman_queue_capacity_characters{instance="good", pool="short"}', values: 100x15}
    alert_rule_test:
      - alertname: DragomanOverloaded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: bad, pool: short, severity: warning}
            exp_annotations: {summary: The queue for short requests stays full. Add capacity.}

  - interval: 1m
    input_series:
      - {series: 'dragoman_batch_rows{instance="bad"}', values: 4x10}
      - {series: 'dragoman_sentences_running{instance="bad"}', values: 0x10}
      - {series: 'dragoman_batch_rows{instance="good"}', values: 4x10}
      - {series: 'dragoman_sentences_running{instance="good"}', values: 1x10}
    alert_rule_test:
      - alertname: DragomanRowsLeaked
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: An idle engine holds cache rows, so batches are smaller. Restart the server.

  - interval: 1m
    input_series:
      - {series: 'dragoman_process_resident_memory_bytes{instance="bad"}', values: 500x200 900x40}
      - {series: 'dragoman_process_start_time_seconds{instance="bad"}', values: 0x240}
      - {series: 'dragoman_process_resident_memory_bytes{instance="good"}', values: 500x200 900x40}
      - {series: 'dragoman_process_start_time_seconds{instance="good"}', values: 9000x240}
    alert_rule_test:
      - alertname: DragomanMemoryGrowing
        eval_time: 220m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: Memory has grown by half within an hour.}

groups:
  - name: dragoman
    rules:
      - alert: DragomanDown
        expr: up{job="dragoman"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The server does not answer.

      - alert: DragomanNotReady
        expr: up{job="dragoman"} == 1 unless on (instance) dragoman_engine_alive
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The models have still not loaded. Look at the log.

      - alert: DragomanEngineStuck
        expr: dragoman_engine_alive == 0 or dragoman_engine_stalled_seconds > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Decoding has stopped. Restart the server.

      - alert: DragomanRequestsFailing
        expr: |
          sum by (instance) (rate(dragoman_requests_total{route=~".*/translate", status=~"500|504"}[5m]))
            / sum by (instance) (rate(dragoman_requests_total{route=~".*/translate"}[5m]))
            > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests fail or pass their deadline.

      # By the queue and not by 429s, which a client at its rate limit gets from an idle server.
      - alert: DragomanOverloaded
        expr: avg_over_time(dragoman_queue_characters[5m]) / dragoman_queue_capacity_characters > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The queue for {{ $labels.pool }} requests stays full. Add capacity.

      - alert: DragomanRowsLeaked
        expr: dragoman_batch_rows > 0 and dragoman_sentences_running == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An idle engine holds cache rows, so batches are smaller. Restart the server.

      - alert: DragomanMemoryGrowing
        # Caches fill in the first hours, so compare only with a process that was warm already.
        expr: |
          dragoman_process_resident_memory_bytes > 1.5 * dragoman_process_resident_memory_bytes offset 1h
            and time() - dragoman_process_start_time_seconds > 3 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Memory has grown by half within an hour.

groups:
  - name: jedi
    rules:
      - alert: JediRequestsFail
        expr: >
          sum by (ladder) (rate(jedi_requests_total{status=~"5.."}[5m]))
          / sum by (ladder) (rate(jedi_requests_total[5m])) > 0.02
        for: 5m
        annotations:
          summary: Over 2% of the requests to {{ $labels.ladder }} get no answer
      - alert: JediRungFails
        expr: >
          sum by (ladder, rung) (rate(jedi_attempts_total{outcome="error"}[5m]))
          / sum by (ladder, rung) (rate(jedi_attempts_total{outcome!="skipped"}[5m])) > 0.2
        for: 10m
        annotations:
          summary: The rung {{ $labels.rung }} fails a fifth of its turns
      - alert: JediLogIsBehind
        expr: jedi_log_rows_total{fate="queued"} - ignoring (fate) jedi_log_rows_total{fate="written"} > 1000
        for: 2m
        annotations:
          summary: The request log is not being written, and its rows wait in memory
      - alert: JediCostsMoreThanAlwaysTop
        expr: >
          sum by (ladder) (increase(jedi_cost_dollars_total[6h]))
          > sum by (ladder) (increase(jedi_always_top_dollars_total[6h]))
        for: 1h
        annotations:
          summary: The ladder {{ $labels.ladder }} costs more than the estimate for its top rung alone

# deploy/ray/offline serve run deploy/ray/serve.yaml

http_options:
  host: 127.0.0.1  # 0.0.0.0 opens it to the network
  port: 8000

logging_config:
  enable_access_log: false  # Ray's would hold each path as the client wrote it

applications:
  - name: dragoman
    import_path: dragoman.server.ray_serve:application
    runtime_env:
      # Any variable of `dragoman serve` but the host and the port.
      env_vars:
        DRAGOMAN_PAIRS: en-de
        # On several machines, also set DRAGOMAN_DATABASE_URL to a PostgreSQL server.
    deployments:
      - name: Dragoman
        ray_actor_options:
          num_cpus: 2  # also the number of decoding threads
          num_gpus: 0  # 1 gives each replica a GPU
        autoscaling_config:
          min_replicas: 1
          max_replicas: 8
          # About the number of sentences that fill a replica's batches. A GPU takes hundreds.
          target_ongoing_requests: 32
          upscale_delay_s: 15
          downscale_delay_s: 300

# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
# Needs NVIDIA's driver and Container Toolkit on the host.

services:
  dragoman:
    image: dragoman:cuda
    build:
      target: cuda
    environment:
      # With auto, a GPU that cannot be used would mean a slow server and not an error.
      - DRAGOMAN_DEVICE=cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

services:
  closeout:
    build: .
    command: [up, --host, 0.0.0.0, --root-path, /closeout]
    init: true
    restart: unless-stopped
    stop_grace_period: 60s  # A running refresh gets 45 seconds to finish.
    ports:
      - 127.0.0.1:8000:8000  # Only the host's TLS proxy can reach it.
    volumes:
      - closeout-data:/data

volumes:
  closeout-data:

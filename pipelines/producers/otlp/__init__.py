"""OpenTelemetry traces, as JSON or protobuf."""

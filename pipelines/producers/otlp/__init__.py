"""Adapters for OpenTelemetry traces, as JSON or protobuf."""

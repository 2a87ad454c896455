"""Adapters for OpenTelemetry traces and logs, as JSON or protobuf."""

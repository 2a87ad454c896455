"""The answers about spend: what it bought, why it moved, the bill, and what to change."""

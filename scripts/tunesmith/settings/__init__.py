"""The sections of `config.yaml`, one module each."""

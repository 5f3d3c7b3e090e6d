"""OpenCL C as text and as libclang's syntax tree."""

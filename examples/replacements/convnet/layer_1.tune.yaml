parameters: {CHUNK: [3]}
global: [64 * 256, 1, 64]
local: 256

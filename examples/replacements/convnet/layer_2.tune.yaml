parameters: {CHUNK: [8]}
global: [16 * 256, 2, 64]
local: 256

parameters: {CHUNK: [8]}
global: [4 * 256, 4, 64]
local: 256

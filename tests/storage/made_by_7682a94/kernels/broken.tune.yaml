kernel: broken
sizes: [{n: 64}]
global: n
local: 1
arguments: {y: {count: n}}

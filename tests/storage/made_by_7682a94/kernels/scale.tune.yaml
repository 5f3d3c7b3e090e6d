kernel: scale
parameters: {ITEMS: [1, 8], TAIL: [0, 1]}
baseline: {ITEMS: 1, TAIL: 1}
sizes: [{n: 16384}, {n: 1001}]
global: ceil_div(n, ITEMS)
local: 1
arguments: {x: {count: n}, y: {count: n}}

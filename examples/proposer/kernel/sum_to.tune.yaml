kernel: sum_to
sizes: [{n: 65536}]
global: n
arguments: {limits: {count: n}, sums: {count: n}}

sources:
  kernels: {path: kernels}
  plain: {path: plain, tune: false}
devices:
  cpu: {match: Intel}
tune: {seconds: 1}
imports: [../made_by_0.1.0/results/tuning/cpu/kernels.db]

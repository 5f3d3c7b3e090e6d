# Kernels written by a language model. In this folder:
#   python3 -m venv .model && .model/bin/pip install -r requirements.txt
#   tunesmith --cores all results/corpus/generated.db
sources:
  generated:
    command: .model/bin/python sample.py --seed {seed} --count {count}
    samples: 32
    batch: 16
    tune: false   # tuning would run what the model wrote as native code

# The demo preset: a generated site and generated labels. It shows every stage at work, and its scores mean nothing.
# Each section belongs to a stage of dvc.yaml. `fewtab params` prints every key with its value.

datasets:
  names: [sample]

crawl:
  sample_pages: 150
  delay_seconds: 0

extract:
  sources: []

corpus:
  set_aside: 0.2

validate:
  min_tables: 100

pretrain:
  model:
    layers: 2
  steps: 60
  seed: 0

programs:
  steps: 0  # computed answers need more training than the demo has time for

fewtud:
  seed: 0

grid:
  draws: 2

adapt:
  min_steps: 5
  max_steps: 10

fit:
  max_steps: 40

fill_data:
  english: []
  generated_chinese: 200

mucef:
  zh:
    steps: 40

cluster:
  workers: 0

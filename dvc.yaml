# Each stage runs the Prefect flow of its name in flows/.
#
# `check` always runs, and runs first. It refuses a bad params.yaml, then writes a stamp for each stage: hashes of the
# code that the stage imports and of the user's files that it reads. A stage whose stamp is unchanged is not rerun.
#
# The stages after `validate` depend on the last file that it writes, which exists only if the corpus was checked to the
# end. They do not depend on its HTML pages, so that a change to those retrains nothing.
stages:
  check:
    cmd: sh stage.sh check
    always_changed: true
    outs:
      - .fewtab/stamps: {cache: false, persist: true}

  datasets:
    desc: The labelled public datasets, or a generated sample, in one format.
    cmd: sh stage.sh datasets
    deps: [.fewtab/stamps/datasets.json]
    params: [datasets]
    outs: [data/datasets]

  crawl:
    desc: Raw pages, as WARC.
    cmd: sh stage.sh crawl
    deps: [.fewtab/stamps/crawl.json]
    params: [crawl]
    outs:
      - data/raw: {persist: true}
      - reports/crawl

  extract:
    desc: Tables and infoboxes with their aligned text, shard by shard.
    cmd: sh stage.sh extract
    deps: [.fewtab/stamps/extract.json, data/raw]
    params: [extract]
    outs:
      - data/extracted: {persist: true}

  holdout:
    desc: Fingerprints of the tables that pre-training must not see.
    cmd: sh stage.sh holdout
    deps: [.fewtab/stamps/holdout.json, data/datasets]
    outs: [data/holdout]

  corpus:
    desc: TPC-1M, merged and without duplicates or held-out tables.
    cmd: sh stage.sh corpus
    deps: [.fewtab/stamps/corpus.json, data/extracted, data/holdout, data/datasets]
    params: [corpus]
    outs: [data/tpc, reports/corpus]

  validate:
    desc: The Great Expectations gate between the corpus and training.
    cmd: sh stage.sh validate
    deps: [.fewtab/stamps/validate.json, data/tpc]
    params: [validate]
    outs: [reports/validate]

  fewtud:
    desc: FewTUD's sets and stored draws, checked against the corpus.
    cmd: sh stage.sh fewtud
    deps: [.fewtab/stamps/fewtud.json, data/datasets, data/tpc, reports/validate/corpus-totals.json]
    params: [fewtud]
    outs: [data/fewtud, reports/fewtud]

  pretrain:
    desc: FewTPT, pre-trained. A killed run resumes from .fewtab/checkpoints.
    cmd: sh stage.sh pretrain
    deps: [.fewtab/stamps/pretrain.json, data/tpc, reports/validate/corpus-totals.json]
    params: [pretrain]
    outs: [models/pretrained, reports/pretrain]

  programs:
    desc: FewTPT's program ranker, trained on generated questions. A killed run resumes from .fewtab/checkpoints.
    cmd: sh stage.sh programs
    deps: [.fewtab/stamps/programs.json, data/tpc, reports/validate/corpus-totals.json]
    params: [programs]
    outs: [models/programs, reports/programs]

  fit:
    desc: All five heads, fitted on all training labels.
    cmd: sh stage.sh fit
    deps: [.fewtab/stamps/fit.json, data/fewtud, models/pretrained, models/programs]
    params: [fit]
    outs: [models/fewtpt, reports/fit]

  register:
    desc: A new version of FewTPT in the MLflow registry.
    cmd: sh stage.sh register
    deps: [.fewtab/stamps/register.json, data/fewtud, models/fewtpt]
    outs: [reports/register]

  grid:
    desc: Each learner on each set, N and draw. Finished runs survive a kill in .fewtab/grid.
    cmd: sh stage.sh grid
    deps: [.fewtab/stamps/grid.json, data/fewtud, models/pretrained]
    params: [grid, adapt]
    outs: [data/grid]

  report:
    desc: The grid's tables, learning curves and worst errors.
    cmd: sh stage.sh report
    deps: [.fewtab/stamps/report.json, data/grid]
    outs: [reports/grid]

  fill_data:
    desc: Tables with blanked cells and their texts, gated by Great Expectations.
    cmd: sh stage.sh fill_data
    deps: [.fewtab/stamps/fill_data.json, data/tpc, reports/validate/corpus-totals.json]
    params: [datasets, fill_data]
    outs: [data/fill, reports/fill_data]

  mucef:
    desc: MuCeF, one checkpoint a language. A killed run resumes from .fewtab/checkpoints.
    cmd: sh stage.sh mucef
    deps: [.fewtab/stamps/mucef.json, data/fill]
    params: [mucef]
    outs: [models/mucef, reports/mucef]

  register_mucef:
    desc: MuCeF's query scores and dev errors, and a new version of it in the MLflow registry.
    cmd: sh stage.sh register_mucef
    deps: [.fewtab/stamps/register_mucef.json, data/fill, models/mucef]
    outs: [reports/fill, reports/register_mucef]

metrics:
  - reports/crawl/metrics.json
  - reports/corpus/metrics.json
  - reports/fewtud/metrics.json
  - reports/pretrain/metrics.json
  - reports/programs/metrics.json
  - reports/fit/metrics.json
  - reports/grid/metrics.json
  - reports/fill_data/metrics.json
  - reports/mucef/metrics.json
  - reports/fill/metrics.json

plots:
  - reports/corpus/domains.csv: {template: bar_horizontal, x: tables, y: domain, title: Tables by domain}
  - reports/corpus/drops.csv: {template: bar_horizontal, x: count, y: reason, title: Dropped by reason}
  - reports/pretrain/curves.csv: {x: step, y: loss, title: Pre-training loss}
  - reports/fit/curves.csv: {x: step, y: loss, title: Loss while fitting the heads}
  - reports/mucef/curves.csv: {x: step, y: loss, title: MuCeF's loss}
  - reports/grid/curves.png

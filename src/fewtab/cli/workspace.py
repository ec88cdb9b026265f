"""`fewtab init`, `upgrade`, `params`, `up` and `stage`."""

import argparse
from pathlib import Path


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("init", help="create a workspace in which `dvc repro` runs")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--preset", choices=("demo", "public", "paper"), default="demo", help="default: demo")
    parser.add_argument("--data", type=Path, metavar="DIR", help="a folder of datasets and saved pages to read")
    parser.set_defaults(run=init)

    parser = commands.add_parser("upgrade", help="bring this workspace's flows and tasks to the installed version")
    parser.set_defaults(run=upgrade)

    parser = commands.add_parser("params", help="print every parameter of this workspace, defaults included")
    parser.set_defaults(run=params)

    parser = commands.add_parser("up", help="start Prefect, the deployments and the MLflow UI, until Ctrl-C")
    parser.add_argument("--mlflow-port", type=int, metavar="PORT", help="default: 5000, or a free one")
    parser.set_defaults(run=up)

    parser = commands.add_parser("stage", help="run one stage of dvc.yaml, without DVC")
    parser.add_argument("name", metavar="STAGE")
    parser.set_defaults(run=stage)


def init(arguments: argparse.Namespace) -> None:
    from shlex import quote

    from fewtab.pipeline.workspace import create_workspace

    create_workspace(arguments.folder, arguments.preset, arguments.data)
    print(f"Created a workspace with the {arguments.preset} preset. Look over its params.yaml, then:\n")
    print(f"  cd {quote(str(arguments.folder))}\n  dvc repro")


def upgrade(arguments: argparse.Namespace) -> None:
    from fewtab.pipeline.workspace import upgrade_workspace

    done = upgrade_workspace(Path.cwd())
    print(f"The workspace is up to date: {len(done.written)} files written, {len(done.removed)} removed.")
    for heading, names in {
        "Kept with your edits": done.edited,
        "Kept with your edits, but outdated. Redo them in NAME.new, then move that to NAME": done.unmerged,
        "Kept with your edits, but no longer used. Redo them in the files that do that work now": done.unused,
    }.items():
        if names:
            print(f"\n{heading}:", *names, sep="\n  ")
    if done.written:
        print("\nThe next `dvc repro` reruns each stage whose code has changed, crawling and training included.")


def params(arguments: argparse.Namespace) -> None:
    from fewtab.pipeline.params import load_params, render_params

    print(render_params(load_params()), end="")


def up(arguments: argparse.Namespace) -> None:
    from fewtab.pipeline.up import up

    up(arguments.mlflow_port)


def stage(arguments: argparse.Namespace) -> None:
    if arguments.name == "check":
        from fewtab.pipeline.stamps import write_stamps

        write_stamps()
    else:
        from fewtab.pipeline.stage import run_stage

        run_stage(arguments.name)
